/* The frames of one series that can be pointed at: the latest ones, and the slowest ever. */
#ifndef TRACE_FRAMES_H
#define TRACE_FRAMES_H

#include <stdint.h>

#define FRAMES_RECENT 2048
#define FRAMES_SLOWEST 16

struct frame {
    int64_t end;
    int64_t length;
    uint64_t number; /* from 1, among those seen */
};

struct frames {
    uint64_t count;
    struct frame slowest[FRAMES_SLOWEST]; /* slowest first; unused ones have length 0 */
    struct frame recent[FRAMES_RECENT];
};

void frames_add(struct frames *frames, int64_t end, int64_t length);

/* NULL if there is no such frame, or it is no longer among the recent ones. */
const struct frame *frames_get(const struct frames *frames, uint64_t number);

/* NULL if it is not. */
const struct frame *frames_among_slowest(const struct frames *frames, uint64_t number);

#endif
