/* Writes a capture. Each chunk goes to the kernel at once, so a killed recorder loses nothing. */
#ifndef TRACE_CAPTURE_WRITER_H
#define TRACE_CAPTURE_WRITER_H

#include "trace/trace.h"

struct capture_writer;

/* Takes `file`. The trace, which must be new and have a timeline, is what gets summarised. */
struct capture_writer *capture_writer_new(int file, struct trace *trace);

/* Writes a batch and adds it to the trace. Returns what trace_ingest() does. */
const char *capture_writer_add(struct capture_writer *writer, const uint8_t *batch, size_t size);

uint64_t capture_writer_size(const struct capture_writer *writer);

/* The errno of the first failed write, after which nothing more is written; or 0. */
int capture_writer_error(const struct capture_writer *writer);

/* Ends the file and frees the writer. Returns the errno of the first failure, or 0. */
int capture_writer_close(struct capture_writer *writer, uint64_t *size);

#endif
