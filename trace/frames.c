#include "trace/frames.h"

#include <stddef.h>

void frames_add(struct frames *frames, int64_t end, int64_t length)
{
    struct frame frame = {.end = end, .length = length, .number = ++frames->count};
    frames->recent[frame.number % FRAMES_RECENT] = frame;
    int place = FRAMES_SLOWEST;
    for (; place > 0 && frames->slowest[place - 1].length < length; place--)
        if (place < FRAMES_SLOWEST)
            frames->slowest[place] = frames->slowest[place - 1];
    if (place < FRAMES_SLOWEST)
        frames->slowest[place] = frame;
}

const struct frame *frames_get(const struct frames *frames, uint64_t number)
{
    const struct frame *frame = &frames->recent[number % FRAMES_RECENT];
    return number && frame->number == number ? frame : NULL;
}

const struct frame *frames_among_slowest(const struct frames *frames, uint64_t number)
{
    for (int i = 0; i < FRAMES_SLOWEST; i++)
        if (frames->slowest[i].number == number)
            return &frames->slowest[i];
    return NULL;
}
