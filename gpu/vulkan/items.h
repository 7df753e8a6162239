/* Reports a finished submission: as a GPU item, and its actions as the item's parts. */
#ifndef GPU_VULKAN_ITEMS_H
#define GPU_VULKAN_ITEMS_H

#include "gpu/vulkan/outline.h"

/* For the collector. It had finished by `now`. */
void items_report(const struct submission *submission, int64_t now);

/* Reads the device's clock against ours, unless that was done just now. */
void items_calibrate(struct device *device);

#endif
