/* The rows that say how GPUs were used. stats_new() fills them. NAN is "unknown". */
#ifndef TRACE_GPU_STATS_H
#define TRACE_GPU_STATS_H

#include "trace/stats.h"

struct queue_row {
    const struct process *process;
    const struct queue *queue;
    const char *name;
    const char *device_name;
    double device;
    double number;
    double items;
    double busy_share;
    double depth_mean;
    double depth_most;
    double wait_median; /* from submission to start */
    double wait_p99;
    bool estimated;
};

/* One process's use of one GPU. Shares are of the time accounted for. */
struct verdict_row {
    const struct process *process;
    uint32_t index; /* of the device */
    const char *name;
    const char *device_name;
    const char *uuid;
    const char *bound;
    const char *verdict;
    double device;
    double covered;
    double warm_up; /* left out of that */
    double busy;
    double idle;
    double shares[TOPIC_STALL];
    bool estimated;
};

struct idle_row {
    const struct process *process;
    uint32_t index; /* of the device */
    const char *name;
    const char *cause;
    const char *thread;
    const char *zone;     /* "" outside any */
    const char *function; /* that samples found there; else "" */
    const char *where;    /* either of those */
    double time;
    double share;
    bool estimated;
};

struct stall_row {
    const struct process *process;
    const struct name *kernel;
    const char *text; /* the kernel's name */
    const char *reason;
    const char *place; /* "" where the line is not known */
    double samples;
    double share; /* of the kernel's samples */
};

struct counter_row {
    const struct process *process;
    const struct name *work;
    const char *text; /* its name */
    const char *counter;
    double total;
    double calls; /* that were measured */
    double mean;
};

/* The latest reading, or for a whole run, the means, the most memory, and every reason to throttle.
 */
struct board_row {
    const struct process *process; /* always NULL */
    const struct board *board;
    const char *name;
    const char *uuid;
    const char *throttle; /* NULL if unknown */
    const char *users;
    double field[DEVICE_FIELDS]; /* shares from 0 to 1, and power in watts */
    double xid_errors;
    double last_xid;
};

/* `window` has everything but the figures of the stats' window. */
void gpu_stats_add(struct stats *stats, const struct trace *trace, struct tally *window,
                   bool whole_run);

/* Fills the fields of a row that only GPU work has. */
void gpu_stats_describe(struct stats *stats, struct row *row);

/* As "128x4x1". */
char *gpu_stats_extent(uint64_t extent);

/* By the flags of GPU work; NULL if they give none. */
const char *gpu_stats_class(uint64_t flags);

extern const char *const topic_words[TOPIC_STALL];

#endif
