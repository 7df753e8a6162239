/* A feed's stream of batches: what goes into them besides ring events, and when they are sent. */
#ifndef PUBLISHER_STREAM_H
#define PUBLISHER_STREAM_H

#include "libclient/publisher/feed.h"

/* Starts or stops the program's recording. */
void stream_watch(struct feed *feed, bool watched);

/* Reads the rings, about a batch's worth of each, and adds the words read to `*words`. With
 * `report`, also sends what is pending, with counts and status. */
void stream_pump(struct feed *feed, bool report, uint64_t *words);

/* Sends what is pending. */
void stream_flush(struct feed *feed);

/* Sends all that a viewer needs in order to understand the batches that follow. Flush first. */
void stream_describe(struct feed *feed, uint16_t flags);

void stream_echo_settings(struct feed *feed);

#endif
