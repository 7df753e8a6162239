#include "gpu/vulkan/joints.h"

#include <stdlib.h>

#define JOINT_LIMIT 8192

static struct joint *make(struct device *device, uint32_t index)
{
    struct family *family = device_family(device, index);
    VkCommandPoolCreateInfo wanted = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                      .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                      .queueFamilyIndex = index};
    VkCommandPool pool = family->pool;
    if (!pool && device->next.CreateCommandPool(device->handle, &wanted, NULL, &pool))
        return NULL;
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = family->pool = pool,
                                        .commandBufferCount = 1};
    struct joint *joint = malloc(sizeof *joint);
    if (!joint || device->next.AllocateCommandBuffers(device->handle, &info, &joint->buffer)) {
        free(joint);
        return NULL;
    }
    device->adopt(device->handle, joint->buffer);
    device->joints_made++;
    return joint;
}

struct joint *joints_take(struct device *device, uint32_t family, bool needed)
{
    struct joint **spare = &device_family(device, family)->spare;
    pthread_mutex_lock(&device->lock);
    struct joint *joint = *spare;
    *spare = joint ? joint->next : NULL;
    pthread_mutex_unlock(&device->lock);
    if (!joint && (needed || device->joints_made < JOINT_LIMIT))
        joint = make(device, family);
    if (joint)
        joint->next = NULL;
    return joint;
}

VkCommandBuffer joints_begin(const struct device *device, const struct joint *joint,
                             VkCommandBufferUsageFlags usage)
{
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = usage};
    device->next.BeginCommandBuffer(joint->buffer, &info);
    return joint->buffer;
}

void joints_release(struct device *device, uint32_t family, struct joint *first)
{
    if (!first)
        return;
    struct joint *last = first;
    while (last->next)
        last = last->next;
    pthread_mutex_lock(&device->lock);
    last->next = device_family(device, family)->spare;
    device_family(device, family)->spare = first;
    pthread_mutex_unlock(&device->lock);
}

void joints_destroy(struct device *device)
{
    for (struct family *family = device->families; family < device->families + FAMILY_LIMIT;
         family++) {
        for (struct joint *joint; (joint = family->spare); free(joint))
            family->spare = joint->next;
        device->next.DestroyCommandPool(device->handle, family->pool, NULL);
    }
}
