/* The calls that wait for the GPU or the display. Each is a CPU zone. */
#ifndef GPU_VULKAN_WAITS_H
#define GPU_VULKAN_WAITS_H

#include "gpu/vulkan/devices.h"

/* The fence will show that all submitted to the queue so far has finished. */
void waits_expect(const struct queue *queue, VkFence fence);

#endif
