/* One thread's samples from perf_event_open: its registers and the top of its stack, each time that
 * it has run for a period. Only time in user mode is sampled, which needs no privilege. */
#ifndef PUBLISHER_PERF_H
#define PUBLISHER_PERF_H

#include "libclient/publisher/stacks.h"

struct perf {
    struct perf_event_mmap_page *page; /* NULL while closed */
    size_t size;                       /* of the ring after it */
    int file;
    uint32_t taken; /* samples, at this period */
    int64_t period; /* a few percent off what was asked for */
};

struct perf_sample {
    int64_t time;
    uint64_t lost; /* samples; if not 0, there is nothing else */
    struct sight sight;
};

/* With `signalled`, the thread also gets the sampling signal each time. Returns 0 or an errno. */
int perf_open(struct perf *perf, pid_t tid, int64_t period, bool signalled);
void perf_close(struct perf *perf);

/* Now and then, moves to another period near this one. */
void perf_vary(struct perf *perf, int64_t period);

/* Takes the next sample, if it is from before `until`. It is valid until the next call. */
bool perf_next(struct perf *perf, int64_t until, struct perf_sample *sample);

/* How long the ring can be left. */
int64_t perf_patience(const struct perf *perf);

/* Nanoseconds that a sample costs its thread here. The first call takes 2 ms to find out. */
double perf_sample_cost(void);

#endif
