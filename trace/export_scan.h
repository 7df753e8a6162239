/* One pass over everything in a trace's timeline, in the order that it was recorded. */
#ifndef TRACE_EXPORT_SCAN_H
#define TRACE_EXPORT_SCAN_H

#include "trace/stats.h"
#include "trace/walk.h"

struct export_pass {
    struct trace *trace;
    const struct stats *stats; /* of the whole run, with processes merged */

    /* Is given the share that is done, now and then. Returns false to stop. */
    bool (*progress)(void *context, double share);
    void *context;

    uint64_t missed; /* calls that the figures have and the timeline no longer does */
};

/* `handlers->calls` is not used: every call goes to `span`. */
void export_scan(struct export_pass *pass, const struct walk_handlers *handlers, void *context);

/* The earliest time of anything, which may be before the recording began. */
int64_t export_origin(struct trace *trace);

#endif
