/* The rows of functions, threads, locks and memory. stats_new() fills them. NAN is "unknown". */
#ifndef TRACE_CPU_STATS_H
#define TRACE_CPU_STATS_H

#include "trace/stats.h"

/* Shares are of all the running time that was sampled. */
struct function_row {
    const struct process *process;
    const struct name *name;
    const char *text;
    const char *file;  /* its ELF file, or its Python file */
    const char *place; /* the source line that it was most often found at, or "" */
    const char *where; /* that or the file, without folders */
    double self;       /* samples */
    double total;
    double self_time;
    double total_time;
    double self_share;
    double total_share;
    bool partial; /* it is only a mark for what could not be named or unwound */
};

/* Shares are of the time that it was watched. */
struct thread_row {
    const struct process *process;
    uint32_t index;
    const char *name;
    double tid;
    double watched;
    double running;
    double running_share;
    double ready_share;
    double waiting_share;
    double switch_rate;
    double samples;
    double sample_rate;     /* for each second of running */
    const char *waiting_in; /* mostly; NULL if it was not seen to wait */
};

struct lock_row {
    const struct process *process;
    uint32_t index;
    const char *name;
    const char *place;
    double count;
    double contended; /* how many of those waited */
    double contended_share;
    double wait;
    double wait_longest;
    double hold;
    double hold_mean;
    double hold_longest;
};

struct block_row {
    const struct process *process;
    uint32_t lock;
    const char *name;
    const char *waiter;
    const char *holder; /* NULL if it had let go by the time that it was looked for */
    const char *state;  /* "ended", "waiting" or "deadlock" */
    double count;
    double wait;
    double longest;
};

struct pool_row {
    const struct process *process;
    uint32_t pool;
    const char *name;
    const char *note; /* why it is an estimate, or "" */
    double live;
    double peak;
    double live_count;
    double count;
    double bytes;
    bool estimated;
};

struct hoard_row {
    const struct process *process;
    uint32_t pool;
    uint32_t node; /* of its largest part, or NONE */
    const char *name;
    const char *site;
    const char *brief; /* the same without folders */
    const char *zone;
    const char *stack; /* of that part, from the innermost out, with ";" between; or NULL */
    double live;
    double live_count;
    double count;
    double bytes;
    bool estimated;
};

void function_stats_add(struct stats *stats, const struct trace *trace, const struct interned *uses,
                        bool by_process);
void lock_stats_add(struct stats *stats, const struct trace *trace, const struct interned *uses);
void pool_stats_add(struct stats *stats, const struct trace *trace);

#endif
