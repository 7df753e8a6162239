/* Reads one batch as spans and records, with sites and threads resolved against the model. */
#ifndef TRACE_WALK_H
#define TRACE_WALK_H

#include "trace/model.h"

/* The part of one call, GPU item or frame that lies in the batch; or one point of a plot. */
struct span {
    enum site_kind kind;
    uint32_t series;
    uint32_t name;
    uint32_t lane; /* may be NONE */
    uint32_t depth;
    uint32_t weight;        /* 0 for a call that was not timed */
    uint32_t caller_series; /* NONE at the top */
    bool began;             /* in this batch */
    bool ended;
    bool estimated;  /* GPU work that was not traced */
    bool recursive;  /* inside another call of the same name */
    int64_t start;   /* of the whole call */
    int64_t certain; /* from when a sampled call would have been seen even if it had not been */
    int64_t from;    /* of this part */
    int64_t end;
    double value;
};

/* Nearly every span is a whole call, timed in full, on a thread. These come many at a time. */
struct plain_call {
    int64_t start;
    int64_t end;
    uint32_t series;
    uint32_t name;
    uint32_t caller_series; /* NONE at the top */
    uint32_t depth;
};

/* A zone that is open. */
struct level {
    int64_t start;
    int64_t certain; /* set only if `weight` is above 1 */
    uint32_t series;
    uint32_t name;
    uint32_t weight;
    bool plain; /* so far: it began in this run, has weight 1 and is not recursive */
    bool began;
    bool recursive;
    bool childless; /* it is sampled, and no zone has begun inside it */
};

struct walk;

struct walk_handlers {
    void (*span)(void *context, const struct walk *walk, const struct span *span);
    /* If this is NULL, plain calls go to `span` too. */
    void (*calls)(void *context, const struct walk *walk, const struct plain_call *calls,
                  size_t count);
    /* Called before the record's span, if it has one. */
    void (*record)(void *context, struct walk *walk, const struct record *record, int64_t time);
};

struct walk {
    struct trace *trace;
    struct source *source; /* NULL in a batch that a viewer wrote */
    const struct batch_header *header;
    uint32_t lane;
    uint64_t tid;
    int64_t from; /* of the run */
    uint32_t depth;
    const struct record *record; /* that the span comes from; NULL for a zone */
    struct level stack[DEPTH_LIMIT];
};

/* Returns NULL, or why the rest of the batch could not be read. */
const char *walk_batch(struct trace *trace, const uint8_t *batch, size_t size,
                       const struct walk_handlers *handlers, void *context);

/* A time that a record holds in a field, on the trace's clock. */
int64_t walk_time(const struct walk *walk, uint64_t field);

/* What a site id in a record stands for. */
const struct site *walk_site(const struct walk *walk, uint64_t id);

/* How many zones a GPU item was launched in, and each from the outermost. */
static inline size_t origin_depth(const struct record *item)
{
    return item->kind == RECORD_GPU_ITEM ? MIN(item->length / 2, DEPTH_LIMIT) : 0;
}

static inline const struct site *walk_origin(const struct walk *walk, const struct record *item,
                                             size_t level)
{
    const uint8_t *id = (const uint8_t *)item->text + 2 * level;
    return walk_site(walk, id[0] | id[1] << 8);
}

/* How many counters a GPU action has, and each one's label and value. */
static inline size_t counter_count(const struct record *action)
{
    return action->length / (2 * sizeof(uint64_t));
}

const struct site *walk_counter(const struct walk *walk, const struct record *action, size_t index,
                                uint64_t *value);

struct shape item_shape(const struct record *item);

/* The queue that a GPU record is about, or NONE. */
uint32_t walk_queue(const struct walk *walk, const struct record *record);

#endif
