/* The recent past of a thread that launches GPU work: which zone was its innermost and when,
 * and in which functions samples found it. */
#ifndef TRACE_DOINGS_H
#define TRACE_DOINGS_H

#include "trace/archive.h"

struct trace;
struct span;

struct doings {
    GArray *turns; /* NULL until the thread has launched something */
    GArray *sightings;
    uint32_t sorted;
};

void doings_follow(struct doings *doings);
void doings_clear(struct doings *doings);
void doings_archive(struct archive *archive, struct doings *doings, const struct sizes *sizes);

/* These do nothing for a thread that is not followed. A run restates the zones that are open. */
void doings_begin_run(struct doings *doings, int64_t time);
void doings_add_span(struct trace *trace, const struct span *span);
void doings_add_sighting(struct doings *doings, int64_t time, uint32_t function);

/* Nothing before this time will be asked about. */
void doings_forget(struct doings *doings, int64_t time);

/* The innermost zone's name at a time, or NO_NAME. Brings `until` back to when that changed. */
uint32_t doings_at(struct doings *doings, int64_t time, int64_t *until);

/* The same for the function of the nearest sample; one from `time` to `*until` is preferred, as is
 * one after `since`. */
uint32_t doings_function_at(const struct doings *doings, int64_t since, int64_t time,
                            int64_t *until);

#endif
