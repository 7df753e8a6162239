/* Turns CUPTI's activity records into GPU items. */
#ifndef GPU_CUDA_ACTIVITY_H
#define GPU_CUDA_ACTIVITY_H

#include <stdbool.h>

bool activity_register(void);
bool activity_enable(bool enabled);

/* Collects the work that has finished, without waiting for the GPU. Call it at a steady pace. */
void activity_collect(void);

/* The same for the last time, taking what it can from buffers that also hold unfinished work. */
void activity_collect_last(void);

#endif
