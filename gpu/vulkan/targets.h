/* Images, framebuffers and render passes: what a pass draws to, and how much a copy moves. */
#ifndef GPU_VULKAN_TARGETS_H
#define GPU_VULKAN_TARGETS_H

#include "gpu/vulkan/devices.h"

struct pass_traits {
    uint16_t site;
    uint16_t targets; /* a label */
    bool closed;      /* it begins with secondary buffers */
    bool multiview;   /* where one timestamp would take a query for each view */
    bool several;     /* subpasses */
    bool resumes;
    bool suspends;
};

struct pass_traits targets_of_pass(struct device *device, const VkRenderPassBeginInfo *info);
struct pass_traits targets_of_rendering(struct device *device, const VkRenderingInfo *info);

/* Whether the pass that a secondary buffer goes on with may have several views. */
bool targets_inherit_views(const struct device *device, const VkCommandBufferInheritanceInfo *info);

uint64_t targets_bytes(const struct device *device, VkImage image,
                       const VkImageSubresourceLayers *layers, VkExtent3D extent);

#endif
