#include "trace/log.h"

#include <string.h>

static void drop_oldest(struct log *log)
{
    struct log_line *line = &log->lines[log->first++ % LOG_LINES];
    log->bytes -= strlen(line->text);
    g_clear_pointer(&line->text, g_free);
}

struct log_line *log_add(struct log *log, enum log_kind kind, int64_t time, uint32_t lane,
                         char *text)
{
    while (log->count - log->first == LOG_LINES || log->bytes > LOG_BYTES)
        drop_oldest(log);
    struct log_line *line = &log->lines[log->count++ % LOG_LINES];
    *line = (struct log_line){.is = {.time = time, .kind = kind, .lane = lane}, .text = text};
    log->bytes += strlen(text);
    return line;
}

void log_rewrite(struct log *log, uint64_t number, char *text)
{
    if (number < log->first || number >= log->count) {
        g_free(text);
        return;
    }
    struct log_line *line = &log->lines[number % LOG_LINES];
    log->bytes += strlen(text) - strlen(line->text);
    g_free(line->text);
    line->text = text;
}

void log_clear(struct log *log)
{
    while (log->first < log->count)
        drop_oldest(log);
}

void log_archive(struct archive *archive, struct log *log, uint32_t lanes)
{
    uint32_t kept = archive_count(archive, (uint32_t)(log->count - log->first), sizeof(int64_t));
    ARCHIVE(archive, log->first);
    if (archive_loading(archive))
        log->count = log->first = MIN(log->first, INT64_MAX);
    for (uint32_t i = 0; i < kept; i++) {
        struct log_line loaded = {0};
        struct log_line *line =
            archive_loading(archive) ? &loaded : &log->lines[(log->first + i) % LOG_LINES];
        ARCHIVE(archive, line->is);
        archive_string(archive, &line->text);
        archive_require(archive, line->is.kind <= LOG_NOTICE &&
                                     (line->is.kind != LOG_MESSAGE || line->is.lane < lanes));
        if (archive_loading(archive))
            log_add(log, line->is.kind, line->is.time, line->is.lane, line->text);
    }
}
