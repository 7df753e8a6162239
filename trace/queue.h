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
        uint32_t device; /* a name */
        uint32_t lane;
        uint64_t number;
        int64_t first_submitted;
        int64_t last_ended;
        int64_t assumed_until;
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
void queue_archive(struct archive *archive, struct queue *queue);

void queue_submit(struct queue *queue, uint64_t ticket, int64_t submitted);
void queue_item(struct queue *queue, uint64_t ticket, int64_t submitted, int64_t start,
                int64_t end);

/* Every item submitted before `settled` has been reported. Adds to `window` what the live sweep
 * passes. */
void queue_advance(struct queue *queue, int64_t now, int64_t settled, struct load *window);

/* Nothing more will be reported. */
void queue_finish(struct queue *queue, int64_t now, struct load *window);

/* Submissions whose items have not been reported. */
uint32_t queue_unfinished(const struct queue *queue);

/* The mean depth `age` bins before the newest whole one. */
double queue_depth_bin(const struct queue *queue, int age);

#endif
