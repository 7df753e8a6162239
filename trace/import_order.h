/* Puts what was read of a Chrome trace in the order that a program would have recorded it. */
#ifndef TRACE_IMPORT_ORDER_H
#define TRACE_IMPORT_ORDER_H

#include "trace/import_store.h"

/* Afterwards no entry is open or an end, a thread's zones nest no deeper than DEPTH_LIMIT, every
 * strand is in order of entry_time(), and each piece of GPU work has a launcher or an entry. */
void store_order(struct store *store);

/* When it is recorded. */
static inline int64_t entry_time(const struct entry *entry)
{
    return entry->kind >= ENTRY_RANGE ? entry->end : entry->start;
}

/* The work with the correlation id of a call or a launch lies from the result up to `*end`. */
struct work *store_correlated(const struct store *store, const struct entry *launch,
                              struct work **end);

#endif
