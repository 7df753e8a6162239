/* Plots of the program's device memory: each heap's bytes and budget, and the allocations. */
#ifndef GPU_VULKAN_MEMORY_H
#define GPU_VULKAN_MEMORY_H

#include "gpu/vulkan/devices.h"

/* Adds a point to the plot "GPUn `what`". */
void memory_plot(const struct device *device, const char *what, double value);

/* For a viewer that may have attached since the last allocation. */
void memory_plot_all(const struct device *device);

#endif
