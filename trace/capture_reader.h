/* Opens capture files and Chrome traces. Whatever can be read is; the rest is named through
 * trace_damage(). */
#ifndef TRACE_CAPTURE_READER_H
#define TRACE_CAPTURE_READER_H

#include "trace/model.h"

struct captures;

/*
 * Reads the files into one trace. With `timeline`, events stay in the files and are checked when
 * they are drawn; without, every checksum is checked now. Returns NULL, with the reason, only if a
 * file cannot be opened as either at all.
 */
struct captures *captures_open(char *const *paths, size_t memory, bool timeline, char **error);
struct trace *captures_trace(const struct captures *captures);
void captures_close(struct captures *captures);

#endif
