/* Continuous PC sampling, which does not serialise kernels. Only the collector calls these. */
#ifndef GPU_CUDA_PC_SAMPLING_H
#define GPU_CUDA_PC_SAMPLING_H

#include "gpu/cuda/devices.h"

/* Samples every context that is not yet sampled, once in 2^exponent cycles. False, with a notice,
 * if that cannot be done. */
bool pc_sampling_start(uint32_t exponent);

/* Reports the samples so far. Returns false if the GPU took more than could be read. */
bool pc_sampling_collect(void);

/* Only behind a closed, empty gate, and with the GPU idle. */
void pc_sampling_stop(void);

/* The context has ended. */
void pc_sampling_forget(struct context *context);

#endif
