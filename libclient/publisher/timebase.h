/* What the publisher measures about a clock, so that the program never has to. */
#ifndef PUBLISHER_TIMEBASE_H
#define PUBLISHER_TIMEBASE_H

#include <stdbool.h>
#include <stdint.h>

#include "transport/clock.h"

struct instant {
    uint64_t ticks;
    int64_t time;
};

/* In nanoseconds. */
struct costs {
    double counted; /* a call that is only counted */
    double timed;   /* a call of a site whose every call is timed */
    double sampled; /* a timed call of a sampled site */
    double bias;    /* how long such a call of an empty zone appears to last */
};

struct timebase {
    bool counter;
    uint64_t step; /* ticks by which the clock really moves; some CPUs count 26 at a time */
    double rate;   /* nanoseconds a tick */
    struct instant now;
    struct instant older;
    struct instant oldest;
    struct costs costs;
};

/* Takes a millisecond or so. */
void timebase_init(struct timebase *timebase, bool counter);

/* Moves `now` to the present and refines the rate. */
void timebase_advance(struct timebase *timebase);

/* A word holds 48 bits of the clock, which is enough for many hours either side of `near`. */
static inline int64_t ticks_after(uint64_t word, uint64_t near)
{
    return (int64_t)(word - (near << 16)) >> 16;
}

static inline int64_t timebase_time(const struct timebase *timebase, uint64_t ticks)
{
    return timebase->now.time +
           (int64_t)((double)(int64_t)(ticks - timebase->now.ticks) * timebase->rate);
}

#endif
