/* Sends the samples that sampler.c has arranged for, and marks the CPU time that none stands for.
 */
#ifndef PUBLISHER_SAMPLES_H
#define PUBLISHER_SAMPLES_H

#include "libclient/publisher/tasks.h"

/* The most between looks at a thread. */
#define LOOK_LONGEST (400 * MILLISECOND)

/* By this long after a sample, its signal's handler has run. */
#define HANDLER_TIME MILLISECOND

struct sampler {
    enum sampler_method method;
    bool signalled;
    bool main_timed;
    bool cramped; /* a thread found no ring */
    uint32_t rate;
    int64_t period;
    int64_t patience;
    struct tasks tasks;
    uint32_t rings;
    uint32_t busy;    /* threads, at the last pass */
    uint64_t samples; /* by perf */
    uint64_t handled;
    uint64_t spent;     /* as the header had it at the start */
    int64_t used;       /* the process's CPU time */
    int64_t owed;       /* of that, what no sample stands for yet */
    int64_t least_owed; /* since it was last settled */
    int64_t settled;
    double cost;
    int64_t reported;
    uint64_t told[SAMPLER_FIELDS];
};

/* The process's. 0 if it cannot be read. */
int64_t samples_cpu_time(const struct feed *feed);

void samples_write(struct feed *feed, uint32_t tid, int64_t time, int64_t length, uint64_t count,
                   const struct stack *stack);
void samples_read_ring(struct feed *feed, struct task *task, int64_t until);
void samples_read_trays(struct feed *feed, int64_t now);

/* Of a thread that has a ring. */
void samples_add_running(struct feed *feed, struct task *task, int64_t running);
void samples_settle(struct feed *feed, int64_t now);

#endif
