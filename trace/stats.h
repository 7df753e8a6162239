/* The figures that every table shows, worked out from the tallies. NAN is "unknown". */
#ifndef TRACE_STATS_H
#define TRACE_STATS_H

#include "trace/trace.h"

enum window {
    WINDOW_WHOLE,
    WINDOW_RECENT,
    WINDOW_LAST_CUT
};

/* What only GPU work has. A text is NULL where it is not known. */
struct work_figures {
    const char *class;
    const char *grid;
    const char *block;
    double registers;
    double shared;
    double occupancy;
    double share; /* of all GPU work's time */
    double bytes;
    bool scaled;      /* those are from the calls that were timed */
    double per_frame; /* a command's count */
    double bandwidth; /* bytes a second */
};

/* A zone, GPU work, a GPU command, a series of frames or a plot. Times are nanoseconds. */
struct row {
    const struct process *process; /* NULL if processes are merged */
    uint32_t index;                /* of the name */
    const struct name *name;
    const char *text;
    const char *kind; /* "cpu", "gpu" or "span" */
    double count;
    double rate; /* a second */
    double total;
    double self;
    double total_share; /* of the window's length, which several threads can exceed */
    double self_share;
    double mean;
    double least;
    double median;
    double p99;
    double most;
    double last;
    bool estimated;      /* from a sample of its calls */
    bool self_estimated; /* from a sample of its calls or of those inside it */
    double shrink;       /* by which an estimate had to be cut to fit inside its callers */
    double gpu;          /* the time of the GPU work launched in a zone; NAN if there is no GPU */
    bool gpu_estimated;
    struct work_figures work;
    struct figures *figures;
};

/* A ring this full is about to lose events. */
#define RING_WARNING 0.8

struct process_row {
    const struct process *process; /* NULL in the sum of all */
    const char *name;
    const char *state;
    bool reported;  /* during the window */
    bool estimated; /* the overhead has GPU tracing in it, whose cost is only modelled */
    double events;
    double event_rate;
    double overhead; /* a share; of several processes, the highest */
    double fill;
    double lag;
    double lost;
};

struct stats {
    double duration;
    GArray *zones; /* struct row, CPU and GPU, by falling self time */
    GArray *frames;
    GArray *plots;
    GArray *kernels;   /* copies of the zones' rows that are GPU work */
    GArray *commands;  /* those that are only counted, by falling count */
    GArray *processes; /* struct process_row */

    /* Of the rows in trace/gpu_stats.h. */
    GArray *queues;
    GArray *verdicts;
    GArray *idles;  /* by device, then falling time */
    GArray *stalls; /* by falling samples */
    GArray *counters;
    GArray *boards;

    /* Of the rows in trace/cpu_stats.h. */
    GArray *functions;
    GArray *threads;
    GArray *locks;
    GArray *blocks; /* waits that are going on first */
    GArray *pools;
    GArray *hoards;
    struct {
        double count;
        double running; /* the threads' time */
    } sampled;
    struct interned uses;

    GPtrArray *texts; /* that rows point to */

    struct process_row all;
};

/* `now` is the end of the window. */
struct stats *stats_new(const struct trace *trace, enum window window, int64_t now,
                        bool by_process);
void stats_free(struct stats *stats);

/* Takes `text`, for a row to point to. */
static inline const char *stats_keep(struct stats *stats, char *text)
{
    g_ptr_array_add(stats->texts, text);
    return text;
}

/* For sorting. */
static inline int falling(double a, double b)
{
    return (a < b) - (a > b);
}

/* Events lost in the whole run, by rings and on the way here. */
double stats_lost(const struct trace *trace);

/* A caller or callee of a zone, with the calls and time between the two. */
struct relative {
    const struct name *name; /* NULL for the top of a thread */
    double calls;
    double time;
    bool estimated;
};

/* Of struct relative, by falling time. */
GArray *stats_callers(const struct trace *trace, const struct row *row);
GArray *stats_callees(const struct stats *stats, const struct row *row);

/* Zones and GPU work that had begun and not ended when last heard of. Of a queue's, only the
 * oldest few. */
struct unfinished {
    const struct process *process;
    const char *thread;
    const char *name;
    const char *kind;
    const char *launcher; /* of GPU work: the thread and zone, or NULL */
    const char *zone;
    const struct name *named; /* NULL if it has no name */
};

GArray *stats_unfinished(const struct trace *trace);

#endif
