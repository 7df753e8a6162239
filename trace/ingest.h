/* Adds batches to the model. A socket and a capture file both end up here. */
#ifndef TRACE_INGEST_H
#define TRACE_INGEST_H

#include "trace/trace.h"

/* `place` is where the history can load the batch from again. Returns NULL, or why part of the
 * batch could not be read. */
const char *trace_ingest(struct trace *trace, const uint8_t *batch, size_t size, uint64_t place);

/* The source will send nothing more, although it has not said that it ended. */
void trace_lose_sight(struct trace *trace, uint64_t source);

/* Nothing more will come from anyone: completes the figures that lag behind. */
void trace_finish(struct trace *trace);

#endif
