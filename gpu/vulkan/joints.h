/* A joint is a command buffer of our own, which goes before, between or after the program's. */
#ifndef GPU_VULKAN_JOINTS_H
#define GPU_VULKAN_JOINTS_H

#include "gpu/vulkan/marks.h"

struct joint {
    struct joint *next;
    VkCommandBuffer buffer;
};

/* Both need the device's `pool_lock`. One that is `needed` is made even past the limit. */
struct joint *joints_take(struct device *device, uint32_t family, bool needed);
VkCommandBuffer joints_begin(const struct device *device, const struct joint *joint,
                             VkCommandBufferUsageFlags usage);

/* Takes back a list of them, which the GPU has finished with. */
void joints_release(struct device *device, uint32_t family, struct joint *first);
void joints_destroy(struct device *device);

#endif
