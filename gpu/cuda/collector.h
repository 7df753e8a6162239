/*
 * The thread that turns launches into reported work, and follows the settings. It never waits for
 * the GPU. One lock covers all that it owns, and any thread that holds that may do its work.
 */
#ifndef GPU_CUDA_COLLECTOR_H
#define GPU_CUDA_COLLECTOR_H

#include "gpu/cuda/devices.h"

/* Makes no CUDA call that the driver forbids while it initialises. */
void collector_start(bool hooked);

/* Takes the lock and reads the journal. False if the collector has ended, or this thread holds the
 * lock already. Pass the result to collector_resume() either way. */
bool collector_pause(void);
void collector_resume(bool paused);

/* While paused: reports all that has finished. Returns whether that was everything. */
bool collector_catch_up(void);

/* While paused: the context has ended. */
void collector_forget(struct context *context);

#endif
