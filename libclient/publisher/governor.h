/* Counts calls and their cost, and decides how often each site on each thread is timed. */
#ifndef PUBLISHER_GOVERNOR_H
#define PUBLISHER_GOVERNOR_H

#include "libclient/publisher/feed.h"

/* Adds the track's calls and losses since the last time to the feed's totals. */
void governor_count(struct feed *feed, struct reader *reader);

/* Sets the track's sampling rates from the settings and its recent calls. */
void governor_steer(struct feed *feed, struct reader *reader);

#endif
