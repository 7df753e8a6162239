/* Image formats. All that is known of one is read from its name in the headers. */
#ifndef GPU_VULKAN_FORMATS_H
#define GPU_VULKAN_FORMATS_H

#include "gpu/vulkan/layer.h"

/* As "R8G8B8A8_UNORM"; "" if it is newer than our headers. */
const char *format_name(VkFormat format);

/* What a copy of that much of it moves; 0 if that is not known, as for video formats. */
uint64_t format_bytes(const char *name, VkImageAspectFlags aspects, VkExtent3D extent);

#endif
