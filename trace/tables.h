/* Finds the model's names, processes, series, lanes and queues, adding them on first sight. */
#ifndef TRACE_TABLES_H
#define TRACE_TABLES_H

#include "trace/model.h"

void tables_init(struct trace *trace);
void tables_destroy(struct trace *trace);

struct lane *lane_new(void);
struct source *source_new(void);

/* Weighs the tallies, which count against the tables' share of memory. */
void tables_measure(struct trace *trace);

/* A source that has not been described gets a process with no name. NULL past the memory cap. */
struct source *tables_source(struct trace *trace, uint64_t id, const struct record *process);
struct source *tables_find_source(const struct trace *trace, uint64_t id);

void tables_add_site(struct trace *trace, struct source *source, const struct record *site);

/* Whether an entry of that size fits under the memory cap. If so, it is counted. */
bool tables_room(struct trace *trace, size_t bytes);

/* Each returns NONE past the limit. A function is told from others of its name by `file`. */
uint32_t tables_name(struct trace *trace, enum site_kind kind, const char *text, const char *file);
uint32_t tables_intern(struct trace *trace, struct interned *table, const void *item);
uint32_t tables_thread_lane(struct trace *trace, const struct source *source,
                            const struct record *run);
uint32_t tables_range_lane(struct trace *trace, uint32_t process,
                           uint32_t span_name); /* or NO_NAME */
uint32_t tables_frame_series(struct trace *trace, uint32_t process, const char *text);
uint32_t tables_queue(struct trace *trace, uint32_t process, uint32_t device, uint64_t number);

/* A record's text as a C string, with any NUL inside it taken as the end. */
char *record_text(const struct record *record);

/* The strings of a record's text, by position. Missing ones are empty. */
char *record_part(const struct record *record, int part);

#endif
