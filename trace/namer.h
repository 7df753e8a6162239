/* Looks up a live trace's new spots on a thread of its own, as a large file takes seconds to open.
 * The answers are records, so that a capture has them and reads without the files. */
#ifndef TRACE_NAMER_H
#define TRACE_NAMER_H

#include "trace/model.h"

struct namer *namer_new(void);
void namer_free(struct namer *namer);

/* Asks about the spots that are new. */
void namer_ask(struct namer *namer, const struct trace *trace);

/* The next answer, valid until the next call. NULL if none is awaited, or none comes by `until`. */
const struct record *namer_answer(struct namer *namer, int64_t until);

/* From here on, answers have no lines or inlined functions. */
void namer_hurry(struct namer *namer);

#endif
