/* Batch output: one line for each record, as text, JSON or CSV. */
#ifndef TUI_RECORDS_H
#define TUI_RECORDS_H

#include "tui/options.h"
#include "tui/outlet.h"

struct records {
    const struct options *options;
    const struct trace *trace;
    struct outlet outlet;
};

/* What comes before the first record. */
void records_begin(struct records *records);

/* The records of the trace's last cut, which ended at `now`. */
void records_interval(struct records *records, int64_t now);

/* A message or an alert. */
void records_line(struct records *records, const struct log_line *line);

/* Appends a row's fields as a text record has them. */
void records_append_text(GString *line, enum record_type type, const void *row);

#endif
