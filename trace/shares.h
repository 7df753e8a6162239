/* Sums under keys of several parts: what each GPU's time went on, where kernels stalled, and what
 * pipelines counted. */
#ifndef TRACE_SHARES_H
#define TRACE_SHARES_H

#include "trace/archive.h"

/* Where kinds of work overlap, the time goes to the first of them here. */
enum topic {
    TOPIC_COMPUTE,
    TOPIC_COPY,
    TOPIC_COMMUNICATION,
    TOPIC_LAUNCH, /* idle, from here on: see trace/device.h */
    TOPIC_SYNC,
    TOPIC_INPUT,
    TOPIC_QUEUED,
    TOPIC_STALL, /* of GPU work, not of a device, from here on */
    TOPIC_COUNTER,
    TOPIC_COUNT
};

#define FIRST_IDLE_TOPIC TOPIC_LAUNCH

/*
 * For a stall, `subject` is the kernel's series, `part` and `name` are the names of the source line
 * and the reason, and `value` is samples. For a counter, `subject` is the series too and `name` the
 * counter's; with no name, `value` is how many calls were measured. Otherwise they are a device,
 * and if it was idle, the launching thread's lane and zone, and nanoseconds. `part` and `name` may
 * be NONE.
 */
struct share {
    uint32_t topic;
    uint32_t subject;
    uint32_t part;
    uint32_t name;
    double value;
    uint64_t estimated;
};

struct shares {
    GHashTable *table; /* NULL while empty */
    struct share *latest[TOPIC_COUNT];
};

void shares_add(struct shares *shares, struct share share);
void shares_merge(struct shares *into, const struct shares *from, double factor);
void shares_clear(struct shares *shares);
size_t shares_bytes(const struct shares *shares);
void shares_archive(struct archive *archive, struct shares *shares, const struct sizes *sizes);

/* Copies of those above 0, largest first. */
GArray *shares_list(const struct shares *shares);

#endif
