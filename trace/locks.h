/* Locks, the waits that are going on, and the deadlocks among those. */
#ifndef TRACE_LOCKS_H
#define TRACE_LOCKS_H

#include "trace/interned.h"
#include "transport/events.h"

struct trace;
struct walk;

/* As a record has it, but with a name and spots, any of which may be NONE. */
struct lock {
    uint64_t address;
    uint32_t process;
    uint32_t name;
    uint32_t variable;
    uint32_t shared_taker; /* `taken`, if it is all that is known */
    uint32_t taken;
    uint32_t padding;
};

struct waiter {
    uint64_t source;
    int64_t time;
    uint32_t lock;
    uint32_t thread;
    uint32_t holder; /* may be NONE */
    uint32_t fresh;  /* since the source's last status */
    uint32_t cycle;  /* its place in a deadlock, from 1; or 0 */
    uint32_t first;  /* the thread that is first in that */
};

struct locks {
    struct interned all;
    GArray *waiters;
};

void locks_init(struct locks *locks);
void locks_clear(struct locks *locks);
void locks_archive(struct archive *archive, struct locks *locks, struct sizes *sizes);

/* Returns false if the record is not about locks. */
bool locks_add_record(const struct walk *walk, const struct record *record);

/* A source has reported: the waits that it did not mention are over. Logs any new deadlock. */
void locks_advance(const struct walk *walk, int64_t time);

char *locks_name(const struct trace *trace, uint32_t index);

#endif
