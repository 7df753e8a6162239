/* Sums of what threads did: where samples found them, how they ran, and the locks that they took.
 */
#ifndef TRACE_USES_H
#define TRACE_USES_H

#include "trace/interned.h"

/* What `subject` is, for those that have one. */
enum use_kind {
    USE_RUNNING, /* a node */
    USE_BLOCKED, /* a node */
    USE_ALIVE,   /* `count` is context switches */
    USE_ON_CPU,
    USE_READY,
    USE_HOLD, /* a lock; it has no thread */
    USE_WAIT, /* a lock, which `other` held */
    USE_KIND_LIMIT
};

struct use {
    uint32_t kind;
    uint32_t thread;
    uint32_t subject;
    uint32_t other;
    double count;
    double time;
    double longest;
};

#define USES_NEW() INTERNED(struct use, count)

/* Past a limit, new stacks are "[lost]" and new threads are NONE. */
void uses_add(struct interned *uses, struct use use);
void uses_merge(struct interned *into, const struct interned *from);
void uses_archive(struct archive *archive, struct interned *uses, const struct sizes *sizes);

#endif
