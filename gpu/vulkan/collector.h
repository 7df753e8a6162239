/* The thread that reports finished work, follows the settings and looks out for work that is
 * stuck. It runs while there is any device, and never waits for the GPU. */
#ifndef GPU_VULKAN_COLLECTOR_H
#define GPU_VULKAN_COLLECTOR_H

#include "gpu/vulkan/devices.h"

void collector_add(struct device *device);

/* The thread must stop before exit() takes apart the layers and the driver below. They add their
 * handlers as they go, so this is called again now and then. */
void collector_prepare_for_exit(void);

/* Reports what is left of its work. */
void collector_remove(struct device *device);

/* Writes the crash report before it returns, as the program may not last a moment longer. */
void collector_note_loss(struct device *device);

static inline VkResult collector_check(struct device *device, VkResult result)
{
    if (result == VK_ERROR_DEVICE_LOST)
        collector_note_loss(device);
    return result;
}

#endif
