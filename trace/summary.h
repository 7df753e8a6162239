/* The whole model as one block of bytes, so that a capture opens without reading its events. */
#ifndef TRACE_SUMMARY_H
#define TRACE_SUMMARY_H

#include "trace/trace.h"

/* The trace must have a history whose sketches are stored in a file. */
GBytes *summary_save(struct trace *trace);

/* Loads into a new trace. If that fails, as for a summary that another release wrote, the trace is
 * good only for trace_free(), and the batches must be read instead. */
bool summary_load(struct trace *trace, GBytes *summary);

#endif
