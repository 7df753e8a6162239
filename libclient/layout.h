/*
 * What a process's file mapping holds: the only thing that the program and its publisher share.
 *
 * The header comes first. Everything else is allocated behind it and linked by pointers of the
 * program's, which a publisher turns into offsets by the table of segments, and checks. Nothing is
 * unmapped or moved while the process lives. Any change here needs a new MAPPING_LAYOUT.
 *
 * A ring is a list of blocks. The thread appends to the last block; the publisher reads from the
 * first and counts the blocks it has left behind, which the thread then reuses. So a ring is only
 * as large as its backlog has ever needed, and `buffer` can change at any moment.
 */
#ifndef LIBCLIENT_LAYOUT_H
#define LIBCLIENT_LAYOUT_H

#include <zonetop.h>

#include "libclient/snapshot.h"
#include "transport/events.h"
#include "transport/folder.h"
#include "transport/settings.h"

#define BLOCK_SIZE 32768U
#define THREAD_NAME_SIZE 64

/* Tags besides a site id and ZT_TAG_END_. */
#define TAG_WEIGHTED 0xfc00U /* then a word: weight << 16 | site */
#define TAG_THREAD 0xfc01U   /* then a struct thread_label */
#define TAG_FREE 0xfc02U     /* then a struct heap_event as far as `size` */
#define TAG_ALLOC 0xfc03U    /* then a struct heap_event, and its snapshot if it has one */
#define TAG_RECORD 0xfd00U   /* plus the kind; then a word: length << 8 | fields; fields; text */

#define WORDS(bytes) (((bytes) + 7) / 8)

_Static_assert(sizeof(struct zt_block) == BLOCK_SIZE, "blocks are whole pages");
_Static_assert(ZT_DEPTH_LIMIT_ == DEPTH_LIMIT && SITE_LIMIT <= TAG_WEIGHTED, "limits agree");

struct thread_label {
    uint64_t tid;
    char name[THREAD_NAME_SIZE];
};

/* The sizes of events in a ring, tag included. */
#define LABEL_WORDS (1 + WORDS(sizeof(struct thread_label)))

/* Text is followed by room for the NUL that vsnprintf writes. */
static inline size_t record_words(size_t fields, size_t length)
{
    return 2 + fields + (length ? WORDS(length + 1) : 0);
}

/* An NVTX range that was pushed. */
struct pushed {
    uint16_t site;
    uint8_t depth;
    uint8_t domain;
};

struct heap_event {
    uint16_t pool;
    uint16_t place;
    uint16_t zone;
    uint16_t snapshot_words : 15;
    uint16_t sampled : 1;
    uint64_t address;
    uint64_t size;
};

#define ALLOC_WORDS (1 + WORDS(sizeof(struct heap_event)))
#define FREE_WORDS (ALLOC_WORDS - 1)

/* A sampled allocation was chosen by a draw of about one in this many bytes. */
#define ALLOC_SAMPLE_BYTES (128 << 10)

/* A lock's figures on one thread, which only grow. Those with a `waiter` are of waits. */
struct lock_key {
    uint64_t lock; /* its site; or its address; or for several, where they were taken */
    uint32_t waiter;
    uint32_t holder;
};

struct lock_sums {
    struct lock_key key;
    uint64_t taken; /* the first caller to take one that has no site */
    uint64_t count;
    uint64_t ticks;
    uint64_t longest; /* the publisher clears it */
};

struct hold {
    uint64_t address;
    uint64_t since; /* 0 while nobody is watching */
    uint32_t sums;
};

#define HOLD_LIMIT 32
#define LOCK_SUMS_LIMIT 512

/* Holds and waits are kept even unwatched, so that a viewer can attach to a deadlock. */
struct locks {
    uint32_t hold_count;
    struct hold holds[HOLD_LIMIT];
    struct {
        uint64_t address; /* 0 if the thread is not waiting */
        uint64_t since;
        uint32_t sums;
    } wait;
    _Atomic uint32_t sums_count;
    uint16_t index[2 * LOCK_SUMS_LIMIT];
    struct lock_sums sums[LOCK_SUMS_LIMIT]; /* the first two are for all past the limit */
};

static inline bool locks_hold(const struct locks *locks, uint64_t address)
{
    for (uint32_t at = 0; at < ZT_LOAD_(locks->hold_count) && at < HOLD_LIMIT; at++)
        if (ZT_LOAD_(locks->holds[at].address) == address)
            return true;
    return false;
}

/* A track is a thread's place in the mapping. When the thread ends, the next new one takes over
 * the track, ring and all, and writes its own label into the ring. */
struct track {
    struct zt_track hot;
    struct track *next;      /* every track, newest first; set before the track is listed */
    struct track *next_idle; /* tracks without a thread */
    uint32_t number;
    _Atomic bool borrowed; /* it is a fiber's, and a thread is in it */
    bool named;            /* by the program */
    bool labelled;         /* the ring has been told of `label` */
    struct thread_label label;
    bool counter; /* whether the clock is the CPU's own counter */
    uint64_t random;
    uint8_t outer_inline_depth[DEPTH_LIMIT]; /* what a sampled zone at each depth replaced */
    struct pushed pushed[DEPTH_LIMIT];
    uint32_t push_count;         /* those past the limit included */
    uint32_t detail_limit;       /* as `word_limit`, for what is given up first */
    struct locks *_Atomic locks; /* NULL until the thread takes one */
    _Atomic uint64_t lost_allocations;

    struct zt_block *_Atomic first; /* the ring's first block ever */
    struct zt_block *oldest;
    uint64_t blocks_recycled;
    _Atomic uint64_t blocks_begun;
    uint32_t refusals;    /* left to make before asking for memory again */
    uint64_t given_up_at; /* the heartbeat at which waiting last timed out, plus 1 */
    _Atomic int cpu;      /* that began the latest block */
    _Atomic uint64_t lost;
    _Atomic uint64_t stolen; /* nanoseconds spent waiting for room, or on NVTX */

    /* Written by publishers, and kept here so that one can carry on from another. */
    _Alignas(64) _Atomic uint64_t blocks_read;
    struct zt_block *read_block;
    uint32_t read_word;
    uint32_t read_depth;
    struct thread_label read_label;
};

struct site_entry {
    struct site_entry *_Atomic next; /* in order of id */
    uint32_t id;
    uint32_t kind;
    uint32_t line;
    uint32_t length;
    char text[]; /* name, NUL, file */
};

/* The program maps its file piece by piece, so as to take no more address space than it uses. */
#define SEGMENT_LIMIT 64

struct segment {
    char *address;
    uint64_t offset;
    uint64_t size;
};

/* Where signal handlers leave their snapshots. Any thread claims an empty tray. */
enum {
    TRAY_EMPTY,
    TRAY_FILLING,
    TRAY_FULL
};

struct tray {
    _Atomic uint32_t state;
    uint32_t tid;
    uint32_t periods; /* of a timer; 0 if it is only Python's part of a sample of the kernel's */
    int64_t time;
    int64_t period;
    struct snapshot snapshot;
};

struct sampling {
    _Atomic uint32_t timers;     /* the program's threads keep timers of their own */
    _Atomic uint32_t main_timer; /* its main thread does, at least */
    _Atomic int64_t period;      /* that those should have; 0 for no samples */
    char *_Atomic trays;         /* NULL until there is a handler */
    uint32_t tray_count;
    uint32_t tray_size;
    _Atomic uint64_t missed; /* periods for which no tray was empty */
    _Atomic uint64_t spent;  /* nanoseconds, in the handler */
    struct python python;
};

struct header {
    struct card card;
    _Atomic uint64_t extent; /* of the part of the file in use */
    _Atomic uint32_t segment_count;
    struct segment segments[SEGMENT_LIMIT];
    uint32_t counter;                        /* as in a track */
    uint32_t publishers;                     /* how many have read the rings */
    _Atomic int64_t exited;                  /* when exit() was called, or 0 */
    struct settings lasting;                 /* the environment, and `zonetop set` */
    _Atomic uint32_t setting[SETTING_COUNT]; /* in force */
    struct track *_Atomic tracks;
    struct site_entry *_Atomic sites;
    _Atomic uint64_t uncounted; /* events of threads that could get no track */
    _Atomic uint32_t gpu_status[GPU_STATUS_FIELDS];
    _Atomic uint32_t gpu_bell;           /* rung when the process comes to be watched */
    _Alignas(64) _Atomic uint64_t hooks; /* nanoseconds that GPU hooks have cost, on any thread */
    _Alignas(64) _Atomic uint64_t heartbeat;
    _Alignas(64) struct sampling sampling;
};

#endif
