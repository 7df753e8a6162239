/*
 * A feed is one process as the publisher sees it: its mapping, a reader for each of its tracks,
 * and the batch being filled. The program can scribble on its mapping, so every pointer and size
 * taken from there is checked.
 */
#ifndef PUBLISHER_FEED_H
#define PUBLISHER_FEED_H

#include "libclient/layout.h"
#include "libclient/publisher/timebase.h"
#include "transport/encoder.h"
#include "transport/server.h"

/* One site on one track. */
struct usage {
    uint64_t skipped; /* the slot's count when it was last read */
    uint32_t written; /* calls found in the ring since then */
    float calls;      /* in the governor's window */
    float rate;       /* calls a second */
};

struct open_zone {
    uint16_t site;
    bool childless; /* it is sampled, and no zone has begun inside it */
    uint32_t weight;
    int64_t start; /* in steps until the end of the run that began it */
};

struct reader {
    uintptr_t track;
    struct instant reached; /* no later event is given an earlier time */
    struct usage *usage;
    uint32_t sites;
    uint64_t blocks_seen;

    bool emptied;      /* by the latest pass */
    bool showed_stuck; /* the last report listed zones that the ring does not know of */
    int64_t looked;
    uint32_t sights[DEPTH_LIMIT]; /* a digest of each open call at that time */

    uint64_t stamps; /* since the last count: events that cost a clock read */
    uint64_t lost;
    uint64_t stolen;
    double cost; /* nanoseconds since the last report */
    int64_t window_start;
    double window_cost;

    uint64_t allocated; /* the ticks of the latest allocation or free */
    uint64_t lost_allocations;
    struct lock_sums *lock_sums; /* as last read */

    struct open_zone stack[DEPTH_LIMIT];
};

struct total {
    uint64_t calls;
    uint64_t published;
};

/* What all feeds write to. */
struct outlet {
    struct server *server;
    struct batch_buffer buffer;
};

struct feed {
    struct feed *next;
    struct card card;
    int file;
    struct header *header; /* moves when the mapping grows */
    size_t mapped;
    struct timebase *timebase;
    struct outlet *outlet;
    bool dead;     /* the process is gone */
    bool finished; /* and all that it recorded has been published */

    /* The rest exists only while watched. */
    bool watched;
    bool announced;
    struct encoder encoder;
    uint16_t flags;
    struct reader **readers; /* by track number */
    uint32_t reader_count;
    struct total *totals; /* by site */
    uint32_t total_count;
    uintptr_t last_site;
    uint64_t uncounted;
    uint64_t hooks;
    uint64_t status[STATUS_FIELDS];
    int64_t reported;
    int64_t caught_up;       /* all events from before this time have been read */
    bool late;               /* it ran for a while before it was watched */
    struct sampler *sampler; /* each of these is NULL until it is needed */
    struct stacks *stacks;
    struct heap *heap;
};

/* Returns NULL if the mapping is not ready, or is not one that this version can read. */
struct feed *feed_open(int folder, uint64_t job, uint64_t id);
void feed_close(struct feed *feed);

/* Maps what the program has added, which invalidates pointers into the mapping. */
void feed_follow_growth(struct feed *feed);

/* Translates one of the program's pointers. NULL unless all `size` bytes are mapped. */
static inline void *feed_at(const struct feed *feed, uintptr_t pointer, size_t size)
{
    uint64_t offset = UINT64_MAX;
    for (uint32_t i = 0;
         i < feed->header->segment_count && i < SEGMENT_LIMIT && offset == UINT64_MAX; i++) {
        const struct segment *segment = &feed->header->segments[i];
        if (pointer - (uintptr_t)segment->address < segment->size)
            offset = segment->offset + (pointer - (uintptr_t)segment->address);
    }
    bool valid = offset % 8 == 0 && offset <= feed->mapped && size <= feed->mapped - offset;
    return valid ? (char *)feed->header + offset : NULL;
}

#define EACH_READER(feed, reader)                                                                  \
    for (struct reader **slot_ = (feed)->readers, *reader;                                         \
         slot_ < (feed)->readers + (feed)->reader_count && ((reader) = *slot_); slot_++)

static inline struct track *reader_track(const struct feed *feed, const struct reader *reader)
{
    return feed_at(feed, reader->track, sizeof(struct track));
}

/* The name listed after the one at `site`, or the first if that is 0. Pairs with sites_publish().
 */
static inline uintptr_t feed_site_after(const struct feed *feed, uintptr_t site)
{
    struct site_entry *entry = site ? feed_at(feed, site, sizeof *entry) : NULL;
    return (uintptr_t)atomic_load_explicit(entry ? &entry->next : &feed->header->sites,
                                           memory_order_acquire);
}

/* Gives every track a reader, and tells every thread whether it is watched. */
void feed_find_tracks(struct feed *feed);
void feed_forget_tracks(struct feed *feed);

/* Into the batch, which is sent first if it is full. */
void feed_write(struct feed *feed, const struct record *record);
void feed_send(struct feed *feed);

/* Says on the card why something is not being recorded. */
void feed_notice(struct feed *feed, const char *text);

/* Reads the start of /proc/PID/task/TID/`file` as a string. False if it is empty. */
bool feed_read_task(const struct feed *feed, uint32_t tid, const char *file, char *text,
                    size_t size);

/* The name that the program gave a thread, or else the kernel's. */
void feed_name_thread(const struct feed *feed, uint32_t tid, char name[THREAD_NAME_SIZE]);

/* Grows a zero-filled array to hold `wanted` items. */
bool widen(void *array, uint32_t *count, uint32_t wanted, size_t item);

/* Makes room for a site in a reader's and its feed's tables. */
bool reader_reach(struct feed *feed, struct reader *reader, uint32_t site);

#endif
