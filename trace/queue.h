/*
 * A GPU queue, whatever the back end. Its depth is the number of items submitted and not finished.
 *
 * Submissions are known at once, but an item's times come some while after it ends. So depth is
 * followed twice. The live sweep stays a fixed lag behind the present and takes work that has not
 * been reported to be still running. The settled sweep waits until the back end has reported
 * everything, and gives the exact figures for the whole run.
 */
#ifndef TRACE_QUEUE_H
#define TRACE_QUEUE_H

#include "trace/tally.h"
#include "transport/clock.h"

/* The number of the queue that holds the work of a device's streams past the limit. */
#define QUEUE_OTHER UINT64_MAX

#define QUEUE_BINS 256
#define QUEUE_BIN_TIME (50 * MILLISECOND)

struct sweep {
    GArray *edges; /* changes of depth not yet reached */
    struct {
        int64_t time;
        int64_t depth;
        int64_t running;
    } at;
};

struct queue {
    struct {
        uint32_t process;
        uint32_t device;
        uint32_t device_name;
        uint32_t lane;
        uint64_t number;
        int64_t first_submitted;
        int64_t last_ended;
        int64_t assumed_until;
        int64_t oldest_unfinished;
        int64_t done_before;  /* all submitted before this has finished, reported or not */
        int64_t told_stuck;   /* the start of the last standstill that was logged */
        uint32_t failed;      /* its work will never finish */
        uint32_t estimated;   /* its latest item was not traced */
        uint32_t last_symbol; /* of that item, for finding steps */
        struct load whole;
        int64_t bin;            /* the newest in `bins` */
        float bins[QUEUE_BINS]; /* the mean live depth in each, as a ring */
    } is;
    struct sweep live;
    struct sweep settled;
    GHashTable *tickets; /* submissions without an item, and the reverse */
};

struct queue *queue_new(void);
void queue_free(struct queue *queue);
void queue_archive(struct archive *archive, struct queue *queue, const struct sizes *sizes);

/* Work that has been submitted. Its items carry the same number. */
struct ticket {
    uint64_t number; /* first, as the key */
    int64_t submitted;
    int64_t awaited; /* items yet to be reported; below 0 while they have come before this has */
    uint32_t series; /* NONE if it has no name */
    uint32_t lane;   /* of the thread, or NONE */
    uint32_t zone;   /* a name, or NO_NAME */
    uint32_t padding;
};

struct item {
    uint64_t ticket;
    int64_t submitted;
    int64_t start;
    int64_t end;
    uint32_t nodes;
    bool estimated;
};

void queue_submit(struct queue *queue, struct ticket ticket);
void queue_item(struct queue *queue, const struct item *item, struct load *window);

/* Every item submitted before `settled` has been reported. Adds to `window` what the live sweep
 * passes. */
void queue_advance(struct queue *queue, int64_t now, int64_t settled, struct load *window);

/* Nothing is known of the time up to `now`, so it counts as neither busy nor idle. */
void queue_skip(struct queue *queue, int64_t now);

/* Nothing more will be reported. */
void queue_finish(struct queue *queue, int64_t now, struct load *window);

/* The tickets that await items, oldest first: those of work that is known to have finished, or the
 * rest. */
GArray *queue_tickets(const struct queue *queue, bool finished);

/* Since when it has had unfinished work and finished none, or INT64_MAX. */
int64_t queue_standstill(const struct queue *queue);

/* The mean depth `age` bins before the newest whole one. */
double queue_depth_bin(const struct queue *queue, int age);

#endif
