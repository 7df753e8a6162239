/* Our subscription to CUPTI's callbacks, which full tracing and PC sampling share. */
#ifndef GPU_CUDA_SUBSCRIBER_H
#define GPU_CUDA_SUBSCRIBER_H

#include "gpu/cuda/api.h"

CUptiResult subscriber_open(void);
void subscriber_close(void);

/* `launches` gives each launch its correlation id. `sampling` feeds the gate and the sources. */
void subscriber_follow(bool launches, bool sampling);

#endif
