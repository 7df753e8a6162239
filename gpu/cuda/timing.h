/* Times single launches with a CUDA event on each side, for light tracing. */
#ifndef GPU_CUDA_TIMING_H
#define GPU_CUDA_TIMING_H

#include "gpu/cuda/devices.h"

/* One for each context. NULL if there is no memory. */
struct timing *timing_new(void);

/* The context has ended, and its events with it. */
void timing_reset(struct timing *timing);

/* On the launching thread, before the call. Moves `now` on. NULL if no sample can be taken. */
struct sample *timing_begin(struct context *context, CUstream stream, int64_t *now);

/* After the call. `blocked` says that it waited for its work. False if the sample is of no use. */
bool timing_end(struct sample *sample, CUstream stream, bool launched, bool blocked);
void timing_release(struct context *context, struct sample *sample);

struct measure {
    int64_t reached; /* when the stream came to this launch */
    int64_t start;
    int64_t end;
    int64_t doubt; /* how much earlier it may have ended, if its thread was interrupted */
    bool queued;   /* it had to wait for earlier work */
};

/* For the collector, with the context current. Never waits: CUDA_ERROR_NOT_READY means later. */
CUresult timing_read(struct context *context, struct sample *sample, bool copy,
                     struct measure *measure);

/* Of a sample that has not finished: whether the stream has come to it, and when. */
bool timing_reached(const struct context *context, const struct sample *sample, int64_t *time);

/* What a sample has lately cost its thread, and what they all have since the last call. */
int64_t timing_cost(void);
int64_t timing_take_spent(void);

#endif
