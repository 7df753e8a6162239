/* The latest lines of text: the program's messages and output, and zonetop's own notices. */
#ifndef TRACE_LOG_H
#define TRACE_LOG_H

#include "trace/archive.h"

#define LOG_LINES 20000
#define LOG_BYTES (4U << 20)

enum log_kind {
    LOG_MESSAGE,
    LOG_OUTPUT,
    LOG_NOTICE
};

struct log_line {
    struct {
        int64_t time;
        uint32_t kind;
        uint32_t lane; /* of the thread that wrote a message */
    } is;
    char *text;
};

struct log {
    struct log_line lines[LOG_LINES];
    uint64_t first; /* the number of the oldest line kept */
    uint64_t count; /* of all lines ever added */
    size_t bytes;
};

/* Takes `text`. Returns the line. */
struct log_line *log_add(struct log *log, enum log_kind kind, int64_t time, uint32_t lane,
                         char *text);

/* Takes `text` and puts it in place of a line's, as a progress bar would. */
void log_rewrite(struct log *log, uint64_t number, char *text);

static inline const struct log_line *log_get(const struct log *log, uint64_t number)
{
    return &log->lines[number % LOG_LINES];
}

void log_clear(struct log *log);
void log_archive(struct archive *archive, struct log *log, uint32_t lanes);

#endif
