/*
 * The model: all that is known about the processes being watched, or in a capture.
 *
 * Things refer to each other by index into the trace's arrays. A *source* is one mapping, with its
 * own site ids. A *process* has one source, or several if it holds several copies of the client.
 * A *name* is shared by all processes, and a *series* is one name in one process: the unit that
 * figures are kept for. A *lane* is a strip of the timeline. A *device* is a GPU as one process
 * uses it, and a *board* is a GPU as the machine reports it; a UUID ties the two.
 */
#ifndef TRACE_MODEL_H
#define TRACE_MODEL_H

#include "trace/board.h"
#include "trace/device.h"
#include "trace/doings.h"
#include "trace/frames.h"
#include "trace/locks.h"
#include "trace/log.h"
#include "trace/pools.h"
#include "trace/queue.h"
#include "trace/stacks.h"
#include "trace/steps.h"
#include "trace/threads.h"
#include "transport/decoder.h"
#include "transport/settings.h"

#define NONE UINT32_MAX
#define NAME_OTHER 0          /* the zone "(other)" */
#define PLACE_NONE UINT64_MAX /* of a batch or a sketch that is not in a file */
#define LANE_LIMIT 8192

/* With the current one, these make the last five seconds. */
#define RECENT_TALLIES 9
#define RECENT_TALLY_TIME (SECOND / 2)

struct name {
    char *text;
    char *places; /* "file:line", one to a line; for a device, its UUID; for a function, its file */
    struct {
        uint32_t kind;  /* enum site_kind */
        uint32_t index; /* its own, which also picks its colour */
        uint32_t line;  /* a device's index */
        uint32_t demangled;
        uint32_t range; /* for a zone from NVTX, a hash of the name without its numbers; else 0 */
    } is;
};

enum fault_state {
    FAULT_NONE,
    FAULT_NEW,
    FAULT_TOLD
};

struct process {
    char *name;
    char *host;
    char *command;
    char *notice;
    struct {
        uint64_t identity;
        int64_t pid;
        uint32_t running; /* sources that have not ended */
        uint32_t cut_off; /* whether one was lost sight of before it ended */
        uint32_t recorded;
        uint32_t other; /* its series for "(other)" */
        struct settings settings;
        uint64_t sampled_sites;
        uint64_t sparsest;
        uint64_t gpu_status[GPU_STATUS_FIELDS];
        int64_t reported; /* by any source */
        int64_t settled;  /* of its GPU work */
        int64_t settled_by[GPU_API_LIMIT];
        uint32_t fault; /* enum fault_state */
        uint32_t marks_frames;
        uint64_t sampler[SAMPLER_FIELDS];
        double sampled_time;
    } is;
    char *fault; /* what stopped its GPU work, or "" */
    struct steps steps;
};

/* `field` is one of STATUS_GPU_STATE and those after it. */
static inline uint64_t process_gpu_status(const struct process *process, int field)
{
    return process->is.gpu_status[field - STATUS_GPU_STATE];
}

static inline bool process_uses(const struct process *process, enum gpu_api api)
{
    uint64_t apis = process_gpu_status(process, STATUS_GPU_APIS);
    return apis >> api & 1;
}

struct site {
    uint32_t series; /* NONE until the site is named */
    uint32_t name;
    uint64_t calls; /* the latest running total */
};

struct source {
    struct {
        uint64_t id;
        uint32_t process;
        uint32_t ended;
        int64_t shift; /* to the trace's clock, for a capture from another boot or host */
        double bias;
        uint64_t lost;
        int64_t reported;
    } is;
    GArray *sites;
    GArray *codes; /* their units, by id */
};

struct series {
    struct {
        uint32_t process;
        uint32_t name;
        uint32_t lane; /* of frames and plots */
    } is;
    struct frames *frames;
};

enum lane_kind {
    LANE_FRAMES,
    LANE_THREAD,
    LANE_QUEUE,
    LANE_SPANS,
    LANE_PLOT
};

struct lane {
    char *name;
    GArray *open; /* the names of a thread's open zones, outermost first */
    struct doings doings;
    struct {
        uint32_t kind;
        uint32_t process;
        uint32_t rows;
        uint32_t queue;
        uint64_t tid; /* of the latest thread to use it */
        int64_t last; /* when it last had anything */
    } is;
};

struct history;

struct trace {
    GPtrArray *names;
    GPtrArray *processes;
    GPtrArray *sources;
    GPtrArray *series;
    GPtrArray *lanes;
    GPtrArray *queues;
    GPtrArray *devices;
    GPtrArray *boards;
    GHashTable *index; /* finds any of those by a key in text */
    struct interned threads;
    struct stacks stacks;
    struct locks locks;
    struct pools pools;

    struct {
        int64_t start; /* 0 while there is nothing */
        int64_t end;
        int64_t epoch; /* add to a time for nanoseconds since 1970 */
        uint32_t has_outcome;
        uint32_t exit_code;
        uint32_t exit_signal;
        uint32_t crowded; /* the tables reached their share of memory */
        uint32_t frame_series;
        uint32_t has_ranges;
    } is;

    struct tally *past;    /* everything before `current` */
    struct tally *current; /* since the last cut */
    GQueue recent;         /* the last few cuts, oldest first */
    struct log log;
    struct history *history; /* NULL if no timeline is wanted */
    char *damage;            /* the first thing that could not be read */

    size_t table_limit;
    size_t table_bytes;
    size_t tally_bytes;
    uint32_t additions;  /* since the tallies were last measured */
    uint32_t last_queue; /* that was looked up */
    struct decoder *decoder;
    struct account *account;
    GArray *nesting; /* by name: how many calls are open in the run being read */

    /* Called for each line as it is logged. */
    void (*on_log)(void *context, const struct log_line *line);
    void *context;
};

#define TRACE_GETTER(type, array)                                                                  \
    static inline struct type *trace_##type(const struct trace *trace, uint32_t index)             \
    {                                                                                              \
        return trace->array->pdata[index];                                                         \
    }
TRACE_GETTER(name, names)
TRACE_GETTER(process, processes)
TRACE_GETTER(source, sources)
TRACE_GETTER(series, series)
TRACE_GETTER(lane, lanes)
TRACE_GETTER(queue, queues)
TRACE_GETTER(device, devices)
TRACE_GETTER(board, boards)

static inline struct thread *trace_thread(const struct trace *trace, uint32_t index)
{
    return &g_array_index(trace->threads.items, struct thread, index);
}

/* Takes `text`. */
void trace_log(struct trace *trace, enum log_kind kind, int64_t time, uint32_t lane, char *text);

/* Logs a notice under the process's name. */
void trace_alert(struct trace *trace, const struct process *process, int64_t time,
                 const char *text);

/* Logs something that could not be read, and marks the trace as incomplete. */
__attribute__((format(printf, 2, 3))) void trace_damage(struct trace *trace, const char *format,
                                                        ...);

/* The name for people: a kernel's without its namespaces and parameters. */
char *name_brief(const struct name *name);

/* The lane of a process's thread, or NONE. */
uint32_t trace_thread_lane(const struct trace *trace, uint32_t process, uint64_t tid);

/* Whether any process has yet to end. */
bool trace_running(const struct trace *trace);

/* Why the trace is not the whole story, or NULL. */
char *trace_shortfall(const struct trace *trace);

/* Whether a process is worth showing: it recorded something, or none did. */
bool trace_shows_process(const struct trace *trace, uint32_t process);

#endif
