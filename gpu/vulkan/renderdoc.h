/*
 * Saves frames for RenderDoc, through its in-application API.
 *
 * Its layer goes just below ours, although the loader knows nothing of it: from there, a capture
 * can begin and end between any two of the program's calls. We put no marks in command buffers
 * then, and nothing in the frame that is saved, so that the file holds the program's work alone.
 */
#ifndef GPU_VULKAN_RENDERDOC_H
#define GPU_VULKAN_RENDERDOC_H

#include "gpu/vulkan/layer.h"

/* Its layer's own function, if the settings ask for it and it can be loaded; else NULL. */
PFN_vkGetInstanceProcAddr renderdoc_load(void);
PFN_vkGetDeviceProcAddr renderdoc_device_finder(void);

/* Likewise. It hides the extensions that RenderDoc would refuse. */
typedef VkResult list_extensions(const VkEnumerateInstanceExtensionPropertiesChain *chain,
                                 const char *layer, uint32_t *count, VkExtensionProperties *all);
list_extensions *renderdoc_extension_filter(void);

void renderdoc_end_frame(void);
bool renderdoc_capturing(void);

#endif
