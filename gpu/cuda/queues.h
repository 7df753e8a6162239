/* Light tracing's half of the collector: holds each stream's launches until a sample, a wait or an
 * idle stream shows that they have finished, then reports them. */
#ifndef GPU_CUDA_QUEUES_H
#define GPU_CUDA_QUEUES_H

#include "gpu/cuda/journal.h"

/* A stream that cannot be asked, being destroyed or a thread's own, is taken to have finished this
 * long after it should have, unless its thread is waiting for the GPU. */
#define QUEUES_PATIENCE (100 * MILLISECOND)

void queues_add(const struct launch *launch);

/* Reports what has finished. Streams that have had no launch since `quiet_since` are asked whether
 * they are idle. Returns when the oldest launch still held was made, or INT64_MAX. */
int64_t queues_collect(int64_t quiet_since);

/* The stream is about to be destroyed. */
void queues_forget_handle(CUstream handle);

/* The context has ended, which waited for its work. */
void queues_forget_context(const struct context *context);

#endif
