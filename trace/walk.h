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
    uint32_t caller;        /* a name, or NO_NAME */
    uint32_t caller_series; /* valid if there is a caller */
    bool began;             /* in this batch */
    bool ended;
    bool recursive; /* inside another call of the same name */
    int64_t start;  /* of the whole call */
    int64_t from;   /* of this part */
    int64_t end;
    double value;
};

struct walk;

struct walk_handlers {
    void (*span)(void *context, const struct walk *walk, const struct span *span);
    /* Called before the record's span, if it has one. */
    void (*record)(void *context, struct walk *walk, const struct record *record, int64_t time);
};

struct walk {
    struct trace *trace;
    struct source *source; /* NULL in a batch that a viewer wrote */
    const struct batch_header *header;
    uint32_t lane;
    uint64_t tid;
    uint32_t depth;
    const struct record *record; /* that the span comes from; NULL for a zone */
    struct span stack[DEPTH_LIMIT];
};

/* Returns NULL, or why the rest of the batch could not be read. */
const char *walk_batch(struct trace *trace, const uint8_t *batch, size_t size,
                       const struct walk_handlers *handlers, void *context);

/* A time that a record holds in a field, on the trace's clock. */
int64_t walk_time(const struct walk *walk, uint64_t field);

/* The queue that a GPU record is about, or NONE. */
uint32_t walk_queue(const struct walk *walk, const struct record *record);

#endif
