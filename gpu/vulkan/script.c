#include "gpu/vulkan/script.h"

#include <stdlib.h>

#include "gpu/vulkan/joints.h"

/* 256 MiB, for over six million actions. An eighth is kept, as fresh pages are slow. */
#define SHEET_LIMIT 65536
#define SPARE_LIMIT (SHEET_LIMIT / 8)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sheet *spare;
static uint32_t spare_count;
static uint32_t taken;

struct script *script_new(struct device *device, uint32_t family)
{
    struct script *script = malloc(sizeof *script);
    if (script)
        *script = (struct script){.device = device, .family = family, .holders = 1};
    return script;
}

struct script *script_hold(struct script *script)
{
    script->holders++;
    return script;
}

static void release_sheets(struct sheet *sheet)
{
    pthread_mutex_lock(&lock);
    for (struct sheet *next; sheet; sheet = next, taken--) {
        next = sheet->next;
        if (spare_count == SPARE_LIMIT) {
            free(sheet);
            continue;
        }
        sheet->next = spare;
        spare = sheet;
        spare_count++;
    }
    pthread_mutex_unlock(&lock);
}

void script_release(struct script *script)
{
    if (!script || --script->holders)
        return;
    marks_release(script->device, &script->marks);
    joints_release(script->device, script->family, script->reset);
    while (script->callee_count)
        script_release(script->callees[--script->callee_count]);
    free(script->callees);
    release_sheets(script->first);
    free(script);
}

/* Once it has failed it goes on failing, so that a script has no holes. */
bool script_grow(struct script *script)
{
    struct sheet *sheet = NULL;
    if (!script->omitted) {
        pthread_mutex_lock(&lock);
        if ((sheet = spare)) {
            spare = sheet->next;
            spare_count--;
        } else if (taken < SHEET_LIMIT) {
            sheet = malloc(sizeof *sheet);
        }
        taken += sheet != NULL;
        pthread_mutex_unlock(&lock);
    }
    if (!sheet) {
        script->omitted++;
        return false;
    }
    sheet->next = NULL;
    *(script->last ? &script->last->next : &script->first) = sheet;
    script->last = sheet;
    script->end = sheet->actions;
    script->limit = sheet->actions + SHEET_ACTIONS;
    return true;
}

void script_call(struct script *script, struct script *secondary, uint16_t site)
{
    for (int command = 0; command < COMMAND_COUNT; command++)
        script->counts[command] += secondary->counts[command];
    script->bytes += secondary->bytes;
    script->repeats += secondary->repeats;
    script->marks_wanted += secondary->marks_wanted;
    script->marks_made += secondary->marks_made;
    script->has_labels |= secondary->has_labels;
    script->has_crumbs |= secondary->has_crumbs;

    /* The array doubles whenever its count is a power of two. */
    uint32_t count = script->callee_count;
    uint32_t first_mark = script->marks.count * CHUNK_MARKS;
    void *callees =
        count & (count - 1)
            ? script->callees
            : reallocarray(script->callees, count ? 2 * (size_t)count : 1, sizeof(struct script *));
    script->callees = callees ? callees : script->callees;
    if (!callees || !marks_borrow(&script->marks, &secondary->marks))
        return;
    script->callees[script->callee_count++] = script_hold(secondary);
    script_add(script, (struct action){.step = STEP_CALL,
                                       .class = CLASS_BUFFER,
                                       .command = COMMAND_CmdExecuteCommands,
                                       .site = site,
                                       .argument = {first_mark},
                                       .secondary = secondary});
}
