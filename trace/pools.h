/* Pools of memory, and their hoards: what has been allocated from each place. */
#ifndef TRACE_POOLS_H
#define TRACE_POOLS_H

#include "trace/interned.h"
#include "transport/events.h"

struct trace;
struct walk;

#define CURVE_BINS 512

struct pool {
    uint32_t process;
    uint32_t name;
    uint64_t live;
    uint64_t peak;
    uint64_t flags;

    /* The most that was live in each `step` from `start`. The step doubles as the run goes on. */
    int64_t start;
    int64_t step;
    uint64_t bin_count;
    float bins[CURVE_BINS];
};

struct hoard {
    uint64_t source;
    uint64_t number;
    uint32_t pool;
    uint32_t place; /* names, or NONE */
    uint32_t zone;
    uint32_t node; /* or NONE */
    double calls;
    double bytes;
    double live_calls;
    double live_bytes;
};

struct pools {
    struct interned all;
    struct interned hoards;
};

void pools_init(struct pools *pools);
void pools_clear(struct pools *pools);
void pools_archive(struct archive *archive, struct pools *pools, const struct sizes *sizes);

/* Returns false if the record is not about memory. */
bool pools_add_record(const struct walk *walk, const struct record *record, int64_t time);

/* The source's totals start again. */
void pools_forget_source(struct pools *pools, uint64_t source);

/* The most that was live in that time. */
double pool_live(const struct pool *pool, int64_t from, int64_t to);

#endif
