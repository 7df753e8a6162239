/*
 * The timeline's memory. Batches are kept as they came, in chapters of some 64,000 events, and each
 * chapter has a sketch. Every eight chapters get a coarser sketch, and so on up. A picture descends
 * only until a sketch is as fine as its cells, so it costs the same at any zoom.
 *
 * Under the memory cap, the oldest batches go first, except around the slowest frames; then the
 * finest of the old sketches. In a capture, batches and sketches stay in the file.
 */
#ifndef TRACE_HISTORY_H
#define TRACE_HISTORY_H

#include "trace/sketch.h"

struct history_file {
    void *context;
    /* The batches from the one at `first` to the one at `last`, end to end. NULL if unreadable. */
    GBytes *(*load_batches)(void *context, uint64_t first, uint64_t last);
    GBytes *(*load_sketch)(void *context, uint64_t place);
    /* When writing: returns the place. */
    uint64_t (*store_sketch)(void *context, GBytes *sketch);
};

struct history *history_new(struct trace *trace, size_t limit);
void history_free(struct history *history);
void history_use_file(struct history *history, const struct history_file *file);

/* Call history_close_chapter() before saving. */
void history_archive(struct archive *archive, struct history *history);

void history_begin_batch(struct history *history, int64_t time);
void history_add_span(struct history *history, const struct span *span);

/* Keeps the batch, for something that is not drawn. */
void history_add_moment(struct history *history, uint32_t lane, int64_t time);

/* The names of such calls are to be given apart, once a batch. */
void history_add_name(struct history *history, uint32_t name);
void history_add_calls(struct history *history, const struct walk *walk,
                       const struct plain_call *calls, size_t count);

void history_end_batch(struct history *history, const uint8_t *batch, size_t size, uint64_t place);
void history_close_chapter(struct history *history);

/* Fills a sketch with what touches the range. Returns false if some of it is no longer held at
 * the sketch's resolution. */
bool history_draw(struct history *history, int64_t from, int64_t to, struct sketch *sketch);

/* A set of names and lanes, with false positives, by which whole chapters are passed over. */
struct filter {
    uint64_t bits[10];
};
void filter_add_name(struct filter *filter, uint32_t name);
void filter_add_lane(struct filter *filter, uint32_t lane);

struct history_scan {
    int64_t from; /* the handlers may narrow the range as they go */
    int64_t to;
    bool backwards;
    const struct filter *any_of;
    struct walk_handlers handlers;
    void *context;
};

/* Walks the batches of every chapter that may have something in the range. */
void history_scan(struct history *history, struct history_scan *scan);

#endif
