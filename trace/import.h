/*
 * Reads Chrome trace JSON, plain or gzipped, as one more source of batches. import_json.c parses
 * events, import_store.c keeps what matters of each, import_order.c pairs and nests them, as they
 * may come in any order, and import_batches.c encodes them. docs/import.md has the mapping.
 */
#ifndef TRACE_IMPORT_H
#define TRACE_IMPORT_H

#include "trace/model.h"

/* Whether the file begins as JSON or gzip does. */
bool import_recognises(int descriptor);

/* Adds the file to the trace; `id` tells its processes from those of other files. Returns NULL, or
 * why it has no events. Damage after the first event is named through trace_damage(). */
char *import_file(struct trace *trace, const char *path, int descriptor, uint64_t id);

/* Has every import tell how far it is. The last call for a file, and only that, has a share of 1.
 */
void import_on_progress(void (*callback)(const char *path, double share));

#endif
