#include "gpu/vulkan/waits.h"

#include <stdlib.h>

#include "gpu/vulkan/collector.h"
#include "gpu/vulkan/submission.h"

struct fence {
    uint64_t queue;
    int64_t submitted;
};

void waits_expect(const struct queue *queue, VkFence handle)
{
    struct fence fresh = {queue->number, clock_now()};
    struct fence *fence = objects_data(queue->device, VK_OBJECT_TYPE_FENCE, HANDLE(handle));
    if (fence)
        *fence = fresh;
    else
        objects_add_copy(queue->device, VK_OBJECT_TYPE_FENCE, HANDLE(handle), &fresh, sizeof fresh);
}

HOOK(void, DestroyFence, (VkDevice handle, VkFence fence, HEAP))
{
    struct device *device = device_of(handle);
    free(objects_remove(device, VK_OBJECT_TYPE_FENCE, HANDLE(fence)));
    device->next.DestroyFence(handle, fence, heap);
}

HOOK(VkResult, CreateSemaphore,
     (VkDevice handle, const VkSemaphoreCreateInfo *info, HEAP, VkSemaphore *made))
{
    struct device *device = device_of(handle);
    const VkSemaphoreTypeCreateInfo *type =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    if (type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE)
        device->own_timelines = true;
    return device->next.CreateSemaphore(handle, info, heap, made);
}

static void tell_fences(const struct device *device, uint32_t count, const VkFence *all)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct fence *fence = objects_data(device, VK_OBJECT_TYPE_FENCE, HANDLE(all[i]));
        if (fence)
            module_tell_done(device->site, fence->queue, fence->submitted);
    }
}

static void tell_idle(const struct device *device, VkQueue only, int64_t before)
{
    for (const struct queue *queue = device->queues; queue; queue = queue->next)
        if (!only || queue->handle == only)
            module_tell_done(device->site, queue->number, before);
}

/* With no time to wait it is a poll, of which there may be millions. */
#define WAIT(name, parameters, passed, patience, boundary, on_success)                             \
    HOOK(VkResult, name, parameters)                                                               \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        int64_t began = clock_now();                                                               \
        uint32_t site = CPU_SITE("vk" #name);                                                      \
        zt_zone zone = (patience) ? backend->begin(site) : (zt_zone){0};                           \
        VkResult result = device->next.name passed;                                                \
        if (patience)                                                                              \
            backend->end(zone);                                                                    \
        submission_note_wait(clock_now() - began, site);                                           \
        if (!result)                                                                               \
            (on_success);                                                                          \
        if (result >= 0 && result != VK_TIMEOUT)                                                   \
            frames_end(device, BOUNDARY_##boundary);                                               \
        return collector_check(device, result);                                                    \
    }

/* These only ask, but may be how the program learns that the device is lost. */
#define ASK(name, parameters, passed)                                                              \
    HOOK(VkResult, name, parameters)                                                               \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        return collector_check(device, device->next.name passed);                                  \
    }

#define NOTHING (void)0

/* clang-format off */
WAIT(WaitForFences, (VkDevice handle, uint32_t count, const VkFence *all, VkBool32 each, uint64_t timeout),
     (handle, count, all, each, timeout), timeout, WAIT, tell_fences(device, each || count == 1 ? count : 0, all))
WAIT(WaitSemaphores, (VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout), (handle, info, timeout), timeout, WAIT, NOTHING)
WAIT(QueueWaitIdle, (VkQueue handle), (handle), true, WAIT, tell_idle(device, handle, began))
WAIT(DeviceWaitIdle, (VkDevice handle), (handle), true, WAIT, tell_idle(device, NULL, began))
WAIT(QueuePresentKHR, (VkQueue handle, const VkPresentInfoKHR *info), (handle, info), true, PRESENT, NOTHING)
WAIT(AcquireNextImageKHR, (VkDevice handle, VkSwapchainKHR chain, uint64_t timeout, VkSemaphore semaphore, VkFence fence, uint32_t *index),
     (handle, chain, timeout, semaphore, fence, index), timeout, NONE, NOTHING)
WAIT(AcquireNextImage2KHR, (VkDevice handle, const VkAcquireNextImageInfoKHR *info, uint32_t *index), (handle, info, index), info->timeout, NONE, NOTHING)

ASK(GetFenceStatus, (VkDevice handle, VkFence fence), (handle, fence))
ASK(GetEventStatus, (VkDevice handle, VkEvent event), (handle, event))
ASK(GetSemaphoreCounterValue, (VkDevice handle, VkSemaphore semaphore, uint64_t *value), (handle, semaphore, value))
ASK(GetQueryPoolResults, (VkDevice handle, VkQueryPool pool, uint32_t first, uint32_t count, size_t size, void *out, VkDeviceSize stride, VkFlags flags),
    (handle, pool, first, count, size, out, stride, flags))
/* clang-format on */

HOOK(VkResult, CreateSwapchainKHR,
     (VkDevice handle, const VkSwapchainCreateInfoKHR *info, HEAP, VkSwapchainKHR *made))
{
    struct device *device = device_of(handle);
    device->instance->presents = true;
    return device->next.CreateSwapchainKHR(handle, info, heap, made);
}
