#include "libclient/publisher/stacks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libclient/publisher/images.h"
#include "libclient/publisher/python.h"
#include "libclient/publisher/unwind.h"

struct stacks {
    bool reachable;
    uint64_t program; /* its inode */
    struct images images;
    struct codes codes;
    struct functions functions;
};

bool stacks_open(struct feed *feed)
{
    if (!feed->stacks && (feed->stacks = calloc(1, sizeof *feed->stacks))) {
        char path[40];
        struct stat status;
        snprintf(path, sizeof path, "/proc/%d/exe", feed->card.pid);
        feed->stacks->program = stat(path, &status) ? 0 : status.st_ino;
        feed->stacks->images = (struct images){.card = &feed->card, .pass = 1};
        feed->stacks->reachable = images_read(&feed->stacks->images);
    }
    return feed->stacks && feed->stacks->reachable;
}

void stacks_close(struct feed *feed)
{
    if (!feed->stacks)
        return;
    images_clear(&feed->stacks->images);
    codes_clear(&feed->stacks->codes);
    python_forget(&feed->stacks->functions);
    free(feed->stacks);
    feed->stacks = NULL;
}

void stacks_begin_pass(struct feed *feed)
{
    if (feed->stacks)
        images_begin_pass(&feed->stacks->images);
}

void stacks_describe(struct feed *feed)
{
    if (feed->stacks)
        codes_describe(&feed->stacks->codes, feed);
}

struct sight stacks_sight(const struct snapshot *snapshot, size_t size)
{
    struct snapshot head = {0};
    if (size >= sizeof head)
        head = *snapshot;
    if (snapshot_size(&head) > size || head.python_count > PYTHON_DEPTH_LIMIT)
        return (struct sight){0};
    const struct python_frame *frames = snapshot_frames(snapshot);
    return (struct sight){head.registers, frames + head.python_count, head.stack_size,
                          frames,         head.python_count,          head.python_cut};
}

/* A file that cannot be read is still named, but its addresses mean nothing. */
static uint64_t spot_in(struct feed *feed, struct region *region, uint64_t address)
{
    if (!region || (*region->path != '/' && !region->image))
        return spot_make(CODE_UNKNOWN, 0);
    if (!region->code)
        region->code = codes_find(
            &feed->stacks->codes, feed,
            region->inode && region->inode == feed->stacks->program ? CODE_PROGRAM : CODE_LIBRARY,
            region->image ? region->image->stamp : 0, region->path, strlen(region->path));
    return spot_make(region->code, region->image && region->code ? address - region->bias : 0);
}

uint64_t stacks_code_spot(struct feed *feed, uint64_t address)
{
    return stacks_open(feed)
               ? spot_in(feed, images_find_code(&feed->stacks->images, address), address)
               : 0;
}

uint64_t stacks_data_spot(struct feed *feed, uint64_t address)
{
    return stacks_open(feed)
               ? spot_in(feed, images_find_data(&feed->stacks->images, address), address)
               : 0;
}

/* Stops short of the function `boundary`'s file, if that is given. Returns whether it got as far.
 */
static bool add_native(struct feed *feed, const struct sight *sight, uint64_t boundary,
                       uint32_t limit, struct stack *stack)
{
    struct unwinder unwinder = {sight->registers, true, sight->stack, sight->registers.sp,
                                sight->stack_size};
    enum unwound result = sight->registers.pc ? UNWOUND_CALLER : UNWOUND_FAILED;
    while (result == UNWOUND_CALLER && stack->count < limit) {
        uint64_t address = unwind_address(&unwinder);
        struct region *region = images_find_code(&feed->stacks->images, address);
        if (region && boundary - region->start < region->end - region->start)
            return true;
        stack->spots[stack->count++] = spot_in(feed, region, address);
        result = unwind_step(&unwinder, region && region->image
                                            ? image_rules(region->image, address - region->bias)
                                            : NULL);
    }
    return result == UNWOUND_OUTERMOST;
}

void stacks_unwind(struct feed *feed, const struct sight *sight, struct stack *stack)
{
    stack->count = 0;
    uint32_t frames = stacks_open(feed) ? sight->frame_count : 0;
    if (!stacks_open(feed) ||
        !add_native(feed, sight, frames ? feed->header->sampling.python.function : 0,
                    SPOT_LIMIT - 2 - frames, stack))
        stack->spots[stack->count++] = spot_make(CODE_CUT, 0);
    for (uint32_t i = 0; i < frames; i++)
        stack->spots[stack->count++] =
            python_spot(&feed->stacks->functions, &feed->stacks->codes, feed, sight->frames[i],
                        feed->stacks->images.pass);
    if (frames && sight->frames_cut)
        stack->spots[stack->count++] = spot_make(CODE_CUT, 0);
}
