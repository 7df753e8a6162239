/*
 * The table of event kinds.
 *
 * Zone begins and ends have a compact form of their own. Everything else is a record: a kind, a
 * time, some unsigned fields and some text. A record describes its own size, so a reader skips
 * kinds and fields that it does not know, and reads missing fields as zero. Kind numbers and field
 * positions are part of the capture format (zonetop-capture(5)): append, never renumber.
 */
#ifndef TRANSPORT_EVENTS_H
#define TRANSPORT_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SITE_LIMIT 61440 /* site ids are below this */
#define SITE_OTHER 1     /* counts calls past the limits on names and depth */
#define DEPTH_LIMIT 256  /* open zones on one thread */
#define TEXT_LIMIT 16384 /* bytes in a name or a message */
#define FILE_LIMIT 1024  /* bytes in a source file's name */
#define RECORD_FIELDS 20

/* Nanoseconds between a publisher's looks at a thread's open zones. */
#define LOOK_INTERVAL 40000000

/* What a full ring gives up first. Records that only publishers write have no rank. */
enum rank {
    RANK_NONE,
    RANK_DETAIL,
    RANK_TIMING,
    RANK_ESSENTIAL
};

/* X(name, number, rank, counted). A counted record is one call of the site in its first field. */
#define RECORD_KINDS(X)                                                                            \
    X(RUN, 1, RANK_NONE, false)                                                                    \
    X(OPEN, 2, RANK_NONE, false)                                                                   \
    X(RUN_END, 3, RANK_NONE, false)                                                                \
    X(PROCESS, 4, RANK_NONE, false)                                                                \
    X(SITE, 5, RANK_NONE, false)                                                                   \
    X(SETTINGS, 6, RANK_NONE, false)                                                               \
    X(COUNT, 7, RANK_NONE, false)                                                                  \
    X(STATUS, 8, RANK_NONE, false)                                                                 \
    X(EXIT, 9, RANK_NONE, false)                                                                   \
    X(LOSS, 10, RANK_NONE, false)                                                                  \
    X(OUTCOME, 11, RANK_NONE, false)                                                               \
    X(FRAME, 12, RANK_ESSENTIAL, true)                                                             \
    X(PLOT, 13, RANK_DETAIL, false)                                                                \
    X(MESSAGE, 14, RANK_DETAIL, false)                                                             \
    X(ZONE_TEXT, 15, RANK_DETAIL, false)                                                           \
    X(ZONE_VALUE, 16, RANK_DETAIL, false)                                                          \
    X(GPU_SUBMIT, 17, RANK_TIMING, false)                                                          \
    X(GPU_ITEM, 18, RANK_TIMING, true)                                                             \
    X(GPU_SETTLED, 19, RANK_ESSENTIAL, false)                                                      \
    X(GPU_DONE, 20, RANK_TIMING, false)                                                            \
    X(GPU_FAULT, 21, RANK_ESSENTIAL, false)                                                        \
    X(GPU_STALL, 22, RANK_TIMING, false)                                                           \
    X(RANGE, 23, RANK_TIMING, true)                                                                \
    X(DEVICE, 24, RANK_NONE, false)                                                                \
    X(DEVICE_ERROR, 25, RANK_NONE, false)                                                          \
    X(GPU_ACTION, 26, RANK_DETAIL, false)                                                          \
    X(ALERT, 27, RANK_ESSENTIAL, false)                                                            \
    X(CODE, 28, RANK_NONE, false)                                                                  \
    X(SYMBOL, 29, RANK_NONE, false)                                                                \
    X(SAMPLE, 30, RANK_NONE, false)                                                                \
    X(THREAD, 31, RANK_NONE, false)                                                                \
    X(SAMPLER, 32, RANK_NONE, false)                                                               \
    X(POOL, 33, RANK_NONE, false)                                                                  \
    X(HOARD, 34, RANK_NONE, false)                                                                 \
    X(LOCK, 35, RANK_NONE, false)                                                                  \
    X(WAITER, 36, RANK_NONE, false)

enum record_kind {
#define X(name, number, rank, counted) RECORD_##name = (number),
    RECORD_KINDS(X)
#undef X
    RECORD_KIND_LIMIT
};

/* Field positions by kind. Where the text holds several strings, NUL bytes separate them. */

/* A stretch of one thread's events. UNIT is nanoseconds a clock step, times 2^32. Text: name. */
enum {
    RUN_TRACK,
    RUN_TID,
    RUN_FROM,
    RUN_UNIT,
    RUN_FIELDS
};
/* A zone that was open when the run began, outermost first. PARENT is 1 if a sampled one has had a
 * zone begin inside it. */
enum {
    OPEN_SITE,
    OPEN_WEIGHT,
    OPEN_START,
    OPEN_PARENT,
    OPEN_FIELDS
};
/* BIAS is what timing adds to a zone's length, in picoseconds. Text: name, host, command. */
enum {
    PROCESS_IDENTITY,
    PROCESS_PID,
    PROCESS_EPOCH,
    PROCESS_BIAS,
    PROCESS_FIELDS
};
/* Text: name, file. */
enum {
    SITE_ID,
    SITE_KIND,
    SITE_LINE,
    SITE_FIELDS
};
/* CALLS is a running total, so the next one makes up for a lost batch. */
enum {
    COUNT_SITE,
    COUNT_CALLS,
    COUNT_FIELDS
};
/*
 * OVERHEAD, FILL and GPU_COST are parts per million and LOST is a running total. The GPU fields are
 * what came of the settings: an enum gpu_state, 1 item in how many is timed, what gpu=full would
 * cost, the cycles between PC samples, and a bit for each enum gpu_api in use. Text: a notice.
 */
enum {
    STATUS_OVERHEAD,
    STATUS_FILL,
    STATUS_LAG,
    STATUS_LOST,
    STATUS_SAMPLED_SITES,
    STATUS_SPARSEST,
    STATUS_GPU_STATE,
    STATUS_GPU_SAMPLE,
    STATUS_GPU_COST,
    STATUS_GPU_PERIOD,
    STATUS_GPU_APIS,
    STATUS_FIELDS
};
#define GPU_STATUS_FIELDS (STATUS_FIELDS - STATUS_GPU_STATE)
enum gpu_api {
    GPU_API_CUDA,
    GPU_API_VULKAN,
    GPU_API_LIMIT
};
enum gpu_state {
    GPU_STATE_ABSENT,
    GPU_STATE_OFF,
    GPU_STATE_LIGHT,
    GPU_STATE_FULL,
    GPU_STATE_ASIDE, /* light, because another tool has the tracing interface */
    GPU_STATE_LIMIT
};
enum {
    LOSS_EVENTS,
    LOSS_FIELDS
};
/* How the program that zonetop started ended. */
enum {
    OUTCOME_CODE,
    OUTCOME_SIGNAL,
    OUTCOME_FIELDS
};
/* LENGTH is 0 for the first mark. END is 0 for the record's time. */
enum {
    FRAME_SITE,
    FRAME_LENGTH,
    FRAME_END,
    FRAME_FIELDS
};
enum {
    PLOT_SITE,
    PLOT_BITS,
    PLOT_FIELDS
};
enum {
    ZONE_VALUE_BITS,
    ZONE_VALUE_FIELDS
};
/*
 * GPU work. SITE names it and DEVICE is a site that names the GPU. THREAD launched it, after
 * waiting BLOCKED nanoseconds for the GPU since its last launch, last in the zone BLOCKED_IN. NODES
 * is how many items it stands for, if not 1. GRID and BLOCK are packed by gpu_extent(), and
 * OCCUPANCY is parts per million. Text: the sites of the zones that it was launched in, outermost
 * first, in two bytes each.
 */
enum {
    GPU_SITE,
    GPU_DEVICE,
    GPU_QUEUE,
    GPU_TICKET,
    GPU_SUBMITTED,
    GPU_WAIT,
    GPU_LENGTH,
    GPU_BYTES,
    GPU_FLAGS,
    GPU_THREAD,
    GPU_BLOCKED,
    GPU_NODES,
    GPU_GRID,
    GPU_BLOCK,
    GPU_REGISTERS,
    GPU_SHARED,
    GPU_OCCUPANCY,
    GPU_BLOCKED_IN,
    GPU_FIELDS
};
enum {
    GPU_SAMPLED = 1,  /* timed, but less exactly than by tracing */
    GPU_INFERRED = 2, /* not timed: placed by what was */
    GPU_COPY = 4,
    GPU_COMMUNICATION = 8,
    GPU_GRAPH = 16, /* a whole graph, whose nodes are counted under their own names too */
};
/* The number of a Vulkan queue is this, plus 256 times its family, plus its index. */
#define QUEUE_VULKAN (UINT64_C(1) << 32)

/*
 * A part of an item. An item's parts come in the order of a walk down their tree, of which the item
 * itself is the first, at depth 0. Each begins as the item does, but SITE is 0 if it has no figures
 * of its own. PARENT is the site that it is inside. COMMAND is a label that is a template for the
 * three words from ARGUMENTS on: see transport/arguments.h. PIPELINE is a site, and SHADERS and
 * TARGETS are labels. EARLIER is 1 more than the length of its earlier pieces, if that is known.
 * Text: pairs of 8-byte words, a label and the value of that counter.
 */
enum {
    ACTION_DEPTH = GPU_FLAGS + 1,
    ACTION_PARENT,
    ACTION_COMMAND,
    ACTION_ARGUMENTS,
    ACTION_PIPELINE = ACTION_ARGUMENTS + 3,
    ACTION_SHADERS,
    ACTION_TARGETS,
    ACTION_EARLIER,
    ACTION_NAME, /* a site, if SITE is 0 */
    ACTION_FIELDS
};
/* An action has one of these, as the flag ACTION_CLASS << class. */
enum action_class {
    CLASS_SUBMISSION,
    CLASS_BUFFER,
    CLASS_LABEL,
    CLASS_PASS,
    CLASS_PIPELINE, /* draws in a row that use one */
    CLASS_DRAW,
    CLASS_DISPATCH,
    CLASS_RAYS,
    CLASS_COPY,
    CLASS_BARRIER,
    CLASS_STATE,
    CLASS_LIMIT
};
enum {
    ACTION_TIMED = 1 << 5,
    ACTION_CONTINUED = 1 << 6, /* a later piece of a label that outlasts what it began in */
    ACTION_CUT = 1 << 7,       /* a piece that another follows */
    ACTION_RECURSIVE = 1 << 8,
    ACTION_UNLISTED = 1 << 9, /* of an item: only its timed parts follow */
    ACTION_SAMPLE = 1 << 10,  /* it stands for calls that were not timed too */
    ACTION_CLASS = 1 << 11
};
/* A submission begins as its items will. ZONE is the innermost open one. */
enum {
    SUBMIT_ZONE = GPU_WAIT,
    SUBMIT_NODES,
    SUBMIT_FIELDS
};
/* A wait has shown that all submitted before a time has finished. QUEUE 0 is the whole device. */
enum {
    DONE_BEFORE,
    DONE_DEVICE = GPU_DEVICE,
    DONE_QUEUE = GPU_QUEUE,
    DONE_FIELDS
};
/* PC samples. REASON and PLACE are labels; PLACE is 0 where the source line is not known. */
enum {
    STALL_SITE,
    STALL_REASON,
    STALL_PLACE,
    STALL_SAMPLES,
    STALL_FIELDS
};
/* A zone that belongs to no thread. The record's time is its end. Those in one ROW never overlap,
 * but for the last. A span has rows of its own name. */
enum {
    RANGE_SITE,
    RANGE_LENGTH,
    RANGE_ROW,
    RANGE_FIELDS
};
/*
 * A reading of a GPU, which viewers take. Each field is 1 more than its value, or 0 for unknown.
 * Shares are parts per million, power is milliwatts and traffic is bytes a second. Text: UUID,
 * name, and a line of pid, bytes and name for each process that uses it.
 */
enum {
    DEVICE_INDEX,
    DEVICE_UTILISATION,
    DEVICE_MEMORY_USED,
    DEVICE_MEMORY_TOTAL,
    DEVICE_TEMPERATURE,
    DEVICE_POWER,
    DEVICE_POWER_LIMIT,
    DEVICE_SM_CLOCK,
    DEVICE_MEMORY_CLOCK,
    DEVICE_THROTTLE,
    DEVICE_PCIE_SENT,
    DEVICE_PCIE_RECEIVED,
    DEVICE_NVLINK_SENT,
    DEVICE_NVLINK_RECEIVED,
    DEVICE_SM_ACTIVE,
    DEVICE_SM_OCCUPANCY,
    DEVICE_TENSOR_ACTIVE,
    DEVICE_DRAM_ACTIVE,
    DEVICE_FIELDS
};
/* Text: UUID. */
enum {
    DEVICE_ERROR_XID,
    DEVICE_ERROR_FIELDS
};
/* Every item submitted through that API before this time has been reported; 0 once it is no
 * longer in use. */
enum {
    SETTLED_BEFORE,
    SETTLED_API,
    SETTLED_FIELDS
};

/*
 * A spot is a point in a program: the id of some code in its upper 16 bits, and below them an
 * address in that ELF file or a line of that Python function. The first ids are for marks. In a
 * text, a stack is 8-byte spots from the innermost out.
 */
#define SPOT_BITS 48
#define CODE_ID_LIMIT 65536
#define SPOT_LIMIT 256 /* in a stack */
enum {
    CODE_UNKNOWN, /* in no file, as JIT code is */
    CODE_CUT,     /* the callers that could not be found */
    CODE_LOST,    /* a whole stack that was not delivered */
    CODE_KERNEL,  /* running time that no sample accounts for, as the kernel's is not sampled */
    CODE_FIRST
};
/* STAMP tells one version of a file from another. Text: a file's path; or a function's name and
 * file. */
enum {
    CODE_ID,
    CODE_KIND,
    CODE_STAMP,
    CODE_FIELDS
};
enum code_kind {
    CODE_LIBRARY,
    CODE_PROGRAM,
    CODE_PYTHON
};
/* What a viewer found at an address of a file. Text: the path; then the name, source file and line
 * of each function that is there, from the innermost inlined one out. */
enum {
    SYMBOL_STAMP,
    SYMBOL_ADDRESS,
    SYMBOL_FIELDS
};
/* The CPU time from which a process that only has samples is shown. A shell or a wrapper that just
 * starts the program uses less. */
#define WORTH_SHOWING (50 * MILLISECOND)

/* COUNT samples of a running thread, or if that is 0, a look at a blocked one. It stands for LENGTH
 * nanoseconds. Text: a stack. */
enum {
    SAMPLE_TID,
    SAMPLE_TIME,
    SAMPLE_LENGTH,
    SAMPLE_COUNT,
    SAMPLE_FIELDS
};
/* What a thread did since its last such record, in nanoseconds. READY is waiting for a CPU. Text:
 * its name. */
enum {
    THREAD_TID,
    THREAD_ELAPSED,
    THREAD_RUNNING,
    THREAD_READY,
    THREAD_SWITCHES,
    THREAD_FIELDS
};
/* RATE is what the sampler is set to, in Hz, and COST its part of the overhead, in parts per
 * million. */
enum {
    SAMPLER_METHOD,
    SAMPLER_RATE,
    SAMPLER_COST,
    SAMPLER_FIELDS
};
enum sampler_method {
    METHOD_NONE,
    METHOD_PERF,
    METHOD_TIMERS
};
/* Running totals of a pool of memory. FLAGS are those below. */
enum {
    POOL_SITE,
    POOL_LIVE,
    POOL_PEAK,
    POOL_FLAGS,
    POOL_FIELDS
};
enum {
    POOL_SAMPLED = 1,
    POOL_LOSSY = 2, /* allocations or frees were lost */
    POOL_LATE = 4   /* it had memory from before anybody watched */
};
/* Running totals of what was allocated from one place, which NUMBER stands for. PLACE and ZONE are
 * sites, or 0. Text: a stack. */
enum {
    HOARD_NUMBER,
    HOARD_POOL,
    HOARD_PLACE,
    HOARD_ZONE,
    HOARD_CALLS,
    HOARD_BYTES,
    HOARD_LIVE_CALLS,
    HOARD_LIVE_BYTES,
    HOARD_FIELDS
};
/*
 * Both of these begin with a lock. It has a SITE, or else: the spot of the VARIABLE that it is, if
 * any; its ADDRESS, or 0 for several; and a spot that it was TAKEN at. WAITER and HOLDER are tids.
 *
 * LOCK is what is new since the last such record. With a WAITER it counts and times waits, and
 * without, holds. WAITER is a wait that has lasted for TIME so far. Text: the two threads' names.
 */
enum {
    LOCK_SITE,
    LOCK_VARIABLE,
    LOCK_ADDRESS,
    LOCK_TAKEN,
    LOCK_WAITER,
    LOCK_HOLDER,
    LOCK_TIME,
    LOCK_COUNT,
    LOCK_LONGEST,
    LOCK_FIELDS
};
#define TID_FIBERS 0x40000000 /* and up */
#define TID_VARIOUS 0x7fffffff

static inline uint64_t spot_make(uint32_t code, uint64_t offset)
{
    return (uint64_t)code << SPOT_BITS | (offset & ((UINT64_C(1) << SPOT_BITS) - 1));
}

static inline uint32_t spot_code(uint64_t spot)
{
    return (uint32_t)(spot >> SPOT_BITS);
}

static inline uint64_t spot_offset(uint64_t spot)
{
    return spot_make(0, spot);
}

/* The file of every zone that came by NVTX. */
#define NVTX_FILE "NVTX"

/* A device site's line is the GPU's index in its process, and its file is the GPU's UUID. */
enum site_kind {
    SITE_ZONE,
    SITE_GPU,
    SITE_FRAME,
    SITE_PLOT,
    SITE_DEVICE,
    SITE_LABEL,
    SITE_COMMAND, /* only counted */
    SITE_POOL,    /* with a file, a place that allocates from the pool of that name */
    SITE_LOCK,
    SITE_SPAN,
    SITE_FUNCTION, /* only viewers have these */
    SITE_KIND_LIMIT
};

struct record {
    uint32_t kind;
    uint32_t fields;
    uint64_t field[RECORD_FIELDS];
    const char *text; /* not terminated */
    size_t length;
};

struct record_traits {
    enum rank rank;
    bool counted;
};

static inline struct record_traits record_traits(uint32_t kind)
{
    static const struct record_traits traits[RECORD_KIND_LIMIT] = {
#define X(name, number, rank, counted) [number] = {rank, counted},
        RECORD_KINDS(X)
#undef X
    };
    return traits[kind < RECORD_KIND_LIMIT ? kind : 0];
}

static inline uint64_t gpu_extent(uint32_t x, uint32_t y, uint32_t z)
{
    return x | (uint64_t)(uint16_t)y << 32 | (uint64_t)(uint16_t)z << 48;
}

static inline uint32_t gpu_extent_axis(uint64_t extent, int axis)
{
    return axis ? (uint16_t)(extent >> (16 + 16 * axis)) : (uint32_t)extent;
}

static inline uint64_t gpu_extent_size(uint64_t extent)
{
    return (uint64_t)gpu_extent_axis(extent, 0) * gpu_extent_axis(extent, 1) *
           gpu_extent_axis(extent, 2);
}

static inline uint64_t bits_from_double(double value)
{
    return (union {
               double value;
               uint64_t bits;
           }){.value = value}
        .bits;
}

static inline double double_from_bits(uint64_t bits)
{
    return (union {
               double value;
               uint64_t bits;
           }){.bits = bits}
        .value;
}

#endif
