/* The reading end of a ring: turns its words into runs in the feed's batch. */
#ifndef PUBLISHER_DRAIN_H
#define PUBLISHER_DRAIN_H

#include "libclient/publisher/feed.h"

/* Reads until the ring is empty (returns true), the batch is full, or there is a new name to send.
 * Adds to `*words`. */
bool drain_ring(struct feed *feed, struct reader *reader, uint64_t *words);

/* Writes a run without events, which shows that the thread's zones were still open at `until`.
 * Call it only when the ring has been read past that instant. */
void drain_idle(struct feed *feed, struct reader *reader, struct instant until);

#endif
