/* A process's threads, and the samples of their stacks. */
#ifndef TRACE_THREADS_H
#define TRACE_THREADS_H

#include "trace/interned.h"
#include "transport/events.h"

struct trace;
struct walk;

struct thread {
    uint32_t process;
    uint32_t tid; /* TID_VARIOUS for all past the limit */
    char name[64];
};

/* NONE if `tid` is 0. Without `name`, one that is known keeps its own. */
uint32_t threads_find(struct trace *trace, uint32_t process, uint64_t tid, const char *name);
void threads_archive(struct archive *archive, struct interned *threads, struct sizes *sizes);

/* Returns false if the record is not about threads or samples. */
bool threads_add_record(const struct walk *walk, const struct record *record);

/* Adds the samples from that stretch of time, as far as the history has them. */
void threads_gather(struct trace *trace, int64_t from, int64_t to, struct interned *uses);

#endif
