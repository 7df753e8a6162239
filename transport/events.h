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
#define RECORD_FIELDS 12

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
    X(GPU_SETTLED, 19, RANK_ESSENTIAL, false)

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
/* OVERHEAD and FILL are parts per million and LOST is a running total. Text: a notice. */
enum {
    STATUS_OVERHEAD,
    STATUS_FILL,
    STATUS_LAG,
    STATUS_LOST,
    STATUS_SAMPLED_SITES,
    STATUS_SPARSEST,
    STATUS_FIELDS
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
/* The record's time is the frame's end. LENGTH is 0 for the first mark. */
enum {
    FRAME_SITE,
    FRAME_LENGTH,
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
 * GPU work. SITE names it and DEVICE is a site that names the GPU. A submission carries the fields
 * before GPU_WAIT, with no site; the item that follows has the same TICKET.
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
    GPU_FIELDS
};
/* Every item submitted before this time has been reported. */
enum {
    SETTLED_BEFORE,
    SETTLED_FIELDS
};

/* A device site's line is the GPU's index. */
enum site_kind {
    SITE_ZONE,
    SITE_GPU,
    SITE_FRAME,
    SITE_PLOT,
    SITE_DEVICE,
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
