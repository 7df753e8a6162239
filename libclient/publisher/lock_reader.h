/* Publishes what a feed's threads have summed of their locks, and the waits that are going on. */
#ifndef PUBLISHER_LOCK_READER_H
#define PUBLISHER_LOCK_READER_H

#include "libclient/publisher/feed.h"

/* Leaves out all that came before now. */
void lock_reader_skip(struct feed *feed, struct reader *reader);
void lock_reader_write(struct feed *feed, bool final);

#endif
