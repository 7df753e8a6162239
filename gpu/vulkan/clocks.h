/* Puts the GPU's timestamps on our clock. It needs no GPU. */
#ifndef GPU_VULKAN_CLOCKS_H
#define GPU_VULKAN_CLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One moment by both clocks. `time` is 0 while none is known. */
struct anchor {
    uint64_t ticks;
    int64_t time;
};

struct gpu_clock {
    uint32_t valid_bits;
    double period; /* nanoseconds a tick */
    bool calibrated;
    struct anchor *anchor; /* if it is not calibrated, this is kept up from the bounds */
};

struct time_bounds {
    int64_t earliest; /* that the work can have begun */
    int64_t latest;   /* that it can have ended */
    bool prompt;      /* nothing of the program's can have kept it from beginning then */
};

/* Turns one submission's timestamps, in order, into times in order, in place. */
void clocks_convert(struct gpu_clock clock, struct time_bounds bounds, int64_t *stamps,
                    size_t count);

#endif
