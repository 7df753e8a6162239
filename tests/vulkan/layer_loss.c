/* The test layer's device loss: the queue really stops at the poison, and waits then fail. */
#include "layer.h"
#include "poison.h"

/* Waits are cut into slices, to notice a loss that comes while they last. */
#define SLICE 2000000

void prepare_loss(struct device *device)
{
    VkEventCreateInfo info = {TYPE(EVENT_CREATE_INFO)};
    device->CreateEvent(device->handle, &info, NULL, &device->reached);
    device->CreateEvent(device->handle, &info, NULL, &device->released);
}

void release_loss(struct device *device)
{
    device->SetEvent(device->handle, device->released);
    device->DeviceWaitIdle(device->handle);
    device->DestroyEvent(device->handle, device->reached, NULL);
    device->DestroyEvent(device->handle, device->released, NULL);
}

bool is_lost(const struct device *device)
{
    return device->GetEventStatus(device->handle, device->reached) == VK_EVENT_SET;
}

static void stop_queue(const struct device *device, VkCommandBuffer commands)
{
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    device->CmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 0, NULL);
    device->CmdSetEvent(commands, device->reached, all);
    device->CmdWaitEvents(commands, 1, &device->released, VK_PIPELINE_STAGE_HOST_BIT, all, 0, NULL,
                          0, NULL, 0, NULL);
}

static void hook_CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
    const struct device *device = device_of(commands);
    if (x == POISON && y == 1 && z == 1)
        stop_queue(device, commands);
    device->CmdDispatch(commands, x, y, z);
}

static void hook_CmdDraw(VkCommandBuffer commands, uint32_t vertices, uint32_t instances,
                         uint32_t first_vertex, uint32_t first_instance)
{
    const struct device *device = device_of(commands);
    if (first_instance == POISON)
        stop_queue(device, commands);
    device->CmdDraw(commands, vertices, instances, first_vertex, first_instance);
}

#define UNLESS_LOST(device, call, ...)                                                             \
    (is_lost(device) ? VK_ERROR_DEVICE_LOST : (device)->call(__VA_ARGS__))

static VkResult hook_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                                 VkFence fence)
{
    device_of(queue)->queue = queue;
    return UNLESS_LOST(device_of(queue), QueueSubmit, queue, count, batches, fence);
}

static VkResult hook_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                                  VkFence fence)
{
    device_of(queue)->queue = queue;
    return UNLESS_LOST(device_of(queue), QueueSubmit2, queue, count, batches, fence);
}

static VkResult hook_GetFenceStatus(VkDevice handle, VkFence fence)
{
    return UNLESS_LOST(device_of(handle), GetFenceStatus, handle, fence);
}

static VkResult hook_GetSemaphoreCounterValue(VkDevice handle, VkSemaphore semaphore,
                                              uint64_t *value)
{
    return UNLESS_LOST(device_of(handle), GetSemaphoreCounterValue, handle, semaphore, value);
}

static uint64_t take_slice(uint64_t *timeout)
{
    uint64_t slice = *timeout < SLICE ? *timeout : SLICE;
    *timeout -= slice;
    return slice;
}

static VkResult hook_WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences,
                                   VkBool32 all, uint64_t timeout)
{
    VkResult result;
    do
        result = UNLESS_LOST(device_of(handle), WaitForFences, handle, count, fences, all,
                             take_slice(&timeout));
    while (result == VK_TIMEOUT && timeout);
    return result;
}

static VkResult hook_WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
                                    uint64_t timeout)
{
    VkResult result;
    do
        result = UNLESS_LOST(device_of(handle), WaitSemaphores, handle, info, take_slice(&timeout));
    while (result == VK_TIMEOUT && timeout);
    return result;
}

static VkResult hook_QueueWaitIdle(VkQueue queue)
{
    const struct device *device = device_of(queue);
    VkFence fence;
    VkResult result = UNLESS_LOST(device, CreateFence, device->handle,
                                  &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, NULL, &fence);
    if (result == VK_SUCCESS)
        result = hook_QueueSubmit(queue, 0, NULL, fence);
    if (result == VK_SUCCESS)
        result = hook_WaitForFences(device->handle, 1, &fence, VK_TRUE, UINT64_MAX);
    if (result == VK_SUCCESS) /* A stopped queue still holds it. */
        device->DestroyFence(device->handle, fence, NULL);
    return result;
}

static VkResult hook_DeviceWaitIdle(VkDevice handle)
{
    VkQueue queue = device_of(handle)->queue;
    return queue ? hook_QueueWaitIdle(queue) : VK_SUCCESS;
}

const struct hook loss_hooks[] = {HOOK(CmdDispatch),
                                  HOOK(CmdDraw),
                                  HOOK(QueueSubmit),
                                  HOOK(QueueSubmit2),
                                  HOOK(GetFenceStatus),
                                  HOOK(GetSemaphoreCounterValue),
                                  HOOK(WaitForFences),
                                  HOOK(WaitSemaphores),
                                  HOOK(QueueWaitIdle),
                                  HOOK(DeviceWaitIdle),
                                  {0}};
