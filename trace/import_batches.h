/* Encodes an ordered store as the batches that its processes would have sent. */
#ifndef TRACE_IMPORT_BATCHES_H
#define TRACE_IMPORT_BATCHES_H

#include "trace/import_store.h"

/* The processes' ids count up from `id`. One with no name is named after the file. */
void store_ingest(const struct store *store, struct trace *trace, const char *path, uint64_t id);

#endif
