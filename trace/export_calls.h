/* Joins the parts of each zone, which come batch by batch, into one call. */
#ifndef TRACE_EXPORT_CALLS_H
#define TRACE_EXPORT_CALLS_H

#include "trace/walk.h"

struct whole_call {
    int64_t start;
    int64_t end; /* if that was lost or never came, when it was last seen */
    uint64_t tid;
    uint32_t process;
    uint32_t name;
    uint32_t weight;
    bool unfinished;
    bool has_value;
    double value;
    char *text; /* or NULL */
};

struct joiner {
    void (*call)(void *context, const struct whole_call *call);
    void *context;
    GPtrArray *lanes; /* start with NULL */
};

/* Give these every record, and every span of a zone on a thread. */
void joiner_add_record(struct joiner *joiner, const struct walk *walk, const struct record *record);
void joiner_add_span(struct joiner *joiner, const struct walk *walk, const struct span *span);

/* Gives the calls that are still open, outermost first, and frees what the joiner holds. */
void joiner_finish(struct joiner *joiner);

#endif
