/* Pairs a feed's allocations with their frees, and keeps totals for each pool and for each place
 * that allocates: a hoard. Threads' rings are read in any order, so events wait until all the rings
 * have been read past their time. */
#ifndef PUBLISHER_HEAP_H
#define PUBLISHER_HEAP_H

#include "libclient/publisher/feed.h"

/* Takes the allocations and frees from `word` on, and returns the first word that is neither. */
const uint64_t *heap_read(struct feed *feed, struct reader *reader, const uint64_t *word,
                          const uint64_t *end);

/* After a pass over the rings. With `final`, nothing more will come. */
void heap_settle(struct feed *feed, bool final);

/* The totals that have changed, or all. */
void heap_write(struct feed *feed, bool all);
void heap_close(struct feed *feed);

#endif
