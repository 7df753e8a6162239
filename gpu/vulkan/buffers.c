/* The hooks in the lives of command buffers and their pools. */
#include <stdlib.h>

#include "gpu/vulkan/recording.h"

struct pool {
    uint32_t family;
    bool protected;
    struct recorder *first;
};

uint16_t buffer_site(VkCommandBuffer handle)
{
    static _Atomic uint16_t unnamed;
    uint16_t name = objects_name(NULL, VK_OBJECT_TYPE_COMMAND_BUFFER, HANDLE(handle));
    if (!name && !RELAXED(unnamed))
        SET_RELAXED(unnamed, (uint16_t)backend->site(SITE_GPU, "command buffer", "", 0));
    return name ? name : RELAXED(unnamed);
}

static void forget(VkCommandBuffer handle)
{
    struct recorder *recorder = objects_remove(NULL, VK_OBJECT_TYPE_COMMAND_BUFFER, HANDLE(handle));
    if (!recorder)
        return;
    recording_forget(recorder);
    if ((*recorder->link = recorder->next_in_pool))
        recorder->next_in_pool->link = recorder->link;
    free(recorder);
}

HOOK(VkResult, CreateCommandPool,
     (VkDevice handle, const VkCommandPoolCreateInfo *info, HEAP, VkCommandPool *made))
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateCommandPool(handle, info, heap, made);
    struct pool pool = {.family = info->queueFamilyIndex,
                        .protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT};
    if (!result)
        objects_add_copy(device, VK_OBJECT_TYPE_COMMAND_POOL, HANDLE(*made), &pool, sizeof pool);
    return result;
}

HOOK(void, DestroyCommandPool, (VkDevice handle, VkCommandPool subject, HEAP))
{
    struct device *device = device_of(handle);
    struct pool *pool = objects_remove(device, VK_OBJECT_TYPE_COMMAND_POOL, HANDLE(subject));
    while (pool && pool->first)
        forget(pool->first->handle);
    free(pool);
    device->next.DestroyCommandPool(handle, subject, heap);
}

HOOK(VkResult, ResetCommandPool, (VkDevice handle, VkCommandPool subject, VkFlags flags))
{
    struct device *device = device_of(handle);
    struct pool *pool = objects_data(device, VK_OBJECT_TYPE_COMMAND_POOL, HANDLE(subject));
    VkResult result = device->next.ResetCommandPool(handle, subject, flags);
    for (struct recorder *each = pool ? pool->first : NULL; each; each = each->next_in_pool)
        recording_forget(each);
    return result;
}

HOOK(VkResult, AllocateCommandBuffers,
     (VkDevice handle, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *made))
{
    struct device *device = device_of(handle);
    struct pool *pool =
        objects_data(device, VK_OBJECT_TYPE_COMMAND_POOL, HANDLE(info->commandPool));
    VkResult result = device->next.AllocateCommandBuffers(handle, info, made);
    for (uint32_t i = 0; !result && pool && i < info->commandBufferCount; i++) {
        struct recorder *recorder = objects_add_copy(
            NULL, VK_OBJECT_TYPE_COMMAND_BUFFER, HANDLE(made[i]),
            &(struct recorder){.next = &device->next,
                               .device = device,
                               .handle = made[i],
                               .family = pool->family,
                               .secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                               .protected = pool->protected,
                               .next_in_pool = pool->first,
                               .link = &pool->first},
            sizeof *recorder);
        if (recorder && pool->first)
            pool->first->link = &recorder->next_in_pool;
        pool->first = recorder ? recorder : pool->first;
    }
    return result;
}

HOOK(void, FreeCommandBuffers,
     (VkDevice handle, VkCommandPool pool, uint32_t count, const VkCommandBuffer *all))
{
    for (uint32_t i = 0; i < count; i++)
        forget(all[i]);
    device_of(handle)->next.FreeCommandBuffers(handle, pool, count, all);
}

HOOK(VkResult, ResetCommandBuffer, (VkCommandBuffer handle, VkFlags flags))
{
    struct recorder *recorder = recorder_of(handle);
    if (recorder)
        recording_forget(recorder);
    return device_of(handle)->next.ResetCommandBuffer(handle, flags);
}

HOOK(VkResult, BeginCommandBuffer, (VkCommandBuffer handle, const VkCommandBufferBeginInfo *info))
{
    struct recorder *recorder = recorder_of(handle);
    if (recorder)
        recording_begin(recorder, info);
    return device_of(handle)->next.BeginCommandBuffer(handle, info);
}

HOOK(VkResult, EndCommandBuffer, (VkCommandBuffer handle))
{
    struct recorder *recorder = recorder_of(handle);
    if (recorder && recorder->script)
        recording_end(recorder);
    return device_of(handle)->next.EndCommandBuffer(handle);
}
