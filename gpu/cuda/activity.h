/* Full tracing's half of the collector: matches CUPTI's activity records with their launches. */
#ifndef GPU_CUDA_ACTIVITY_H
#define GPU_CUDA_ACTIVITY_H

#include "gpu/cuda/journal.h"

bool activity_enable(bool enabled);

/* Takes a launch that has a correlation id. */
void activity_expect(const struct launch *launch);

/* Asks CUPTI for what has finished, without waiting for the GPU, unless it was asked within the
 * `interval`. */
void activity_flush(int64_t interval);

/* Also takes back the buffers that hold unfinished work, whose times are then never known. */
void activity_flush_all(void);

/* Reports what was flushed; the journal should be read in between. Returns a time before which all
 * traced work has been reported, or INT64_MAX if none is awaited. */
int64_t activity_collect(void);

/* Stops awaiting anything, and passes each launch that has no record to `orphan`. */
void activity_abandon(void (*orphan)(const struct launch *launch));

#endif
