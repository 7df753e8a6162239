/* Watches the driver calls that submit work, for the time of each submission. */
#ifndef GPU_CUDA_LAUNCHES_H
#define GPU_CUDA_LAUNCHES_H

#include <stdbool.h>
#include <stdint.h>

bool launches_subscribe(void);
void launches_enable(bool enabled);

/* When the call with this correlation id began, or 0 if it was not seen. */
uint64_t launches_time(uint32_t correlation);

#endif
