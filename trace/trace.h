/* The life of a trace: making it, cutting its tallies, and freeing it. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "trace/model.h"

#define TRACE_MEMORY_DEFAULT ((size_t)256 << 20)

/* `memory` caps the whole viewer. Without `timeline`, only figures are kept. */
struct trace *trace_new(size_t memory, bool timeline);
void trace_free(struct trace *trace);

/* Starts a new current tally, and makes the old one the newest of the recent ones. */
void trace_cut(struct trace *trace, int64_t now);

/* Takes a series out of every tally. */
void trace_forget_series(struct trace *trace, uint32_t series);

#endif
