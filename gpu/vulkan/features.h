/* The extensions and features that the layer switches on for itself, where a device has them. */
#ifndef GPU_VULKAN_FEATURES_H
#define GPU_VULKAN_FEATURES_H

#include "gpu/vulkan/chain.h"

struct features {
    bool timeline; /* without which nothing is added to the program's work */
    bool host_reset;
    bool calibration;
    bool monotonic; /* the calibration can be against our own clock */
    bool statistics;
    bool markers;
    bool checkpoints; /* only where there are no markers */
    bool fault;
    bool budget;
};

/* Changes `info` to ask for them, and returns what it now asks for. */
struct features features_add(const struct instance *instance, VkPhysicalDevice gpu,
                             VkDeviceCreateInfo *info, struct scratch **scratch);

#endif
