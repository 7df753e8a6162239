/* A sampled process's threads, as /proc shows them. */
#ifndef PUBLISHER_TASKS_H
#define PUBLISHER_TASKS_H

#include "libclient/publisher/perf.h"

/* Running totals. */
struct usage_times {
    int64_t time;
    int64_t running;
    int64_t ready;
    int64_t switches;
};

struct task {
    struct task *next;
    uint32_t tid;
    bool listed; /* by the latest scan */
    bool own;    /* one of zonetop's */
    char name[THREAD_NAME_SIZE];
    struct usage_times looked;
    struct usage_times reported;
    int64_t active;  /* when it was last seen to have run */
    int64_t blocked; /* for how long, since a sample last accounted for that */
    uint64_t python;
    struct stack *parked; /* its stack, if it has not run since that was read */

    struct perf perf;
    int timer;         /* -1 if the publisher has not started one */
    uint64_t samples;  /* since it was last reported */
    int64_t unsampled; /* running time, less what samples stand for */
};

struct tasks {
    struct task *first;
    uint64_t links; /* of the folder, which change with the number of threads */
    int64_t scanned;
};

/* Adds new threads, and clears `listed` in those that have ended. */
void tasks_scan(struct tasks *tasks, const struct feed *feed, int64_t now);

/* Brings `looked` up to date, and returns by how much it changed. */
struct usage_times tasks_look(struct task *task, const struct feed *feed, int64_t now);

/* The stack of one that is blocked. NULL if it is running, or with `*denied`, if it may not be
 * read. */
const struct stack *tasks_blocked_stack(struct task *task, struct feed *feed, bool *denied);

/* Writes what it has done since the last time, and returns that. */
struct usage_times tasks_report(struct task *task, struct feed *feed);

#endif
