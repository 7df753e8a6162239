/* Device allocations: each is a zone with its size, and each device has a plot of the bytes held.
 */
#ifndef GPU_CUDA_MEMORY_H
#define GPU_CUDA_MEMORY_H

#include "gpu/cuda/devices.h"

/* Adds a point to every plot, for a viewer that has just come. */
void memory_plot_all(void);

/* The context has ended, and freed what was allocated in it. */
void memory_forget(struct context *context);

#endif
