/* The report on a device that is lost, or whose work is stuck: a folder that holds report.txt and
 * the SPIR-V of what was running. */
#ifndef GPU_VULKAN_CRASH_H
#define GPU_VULKAN_CRASH_H

#include "gpu/vulkan/devices.h"

/* For the collector. `stuck` is for how long; 0 if the device is lost. Tells viewers too. */
void crash_report(struct device *device, int64_t stuck);

#endif
