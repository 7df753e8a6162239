/* The hooks in the debug-utils calls that name objects and label queues. */
#include "gpu/vulkan/devices.h"

/* What is timed is named by a site of its own. Buffers, and a swapchain's images, are otherwise
 * not followed. */
HOOK(VkResult, SetDebugUtilsObjectNameEXT,
     (VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info))
{
    struct device *device = device_of(handle);
    VkObjectType type = info->objectType;
    bool unique = type == VK_OBJECT_TYPE_COMMAND_BUFFER || type == VK_OBJECT_TYPE_QUEUE;
    bool timed = unique || type == VK_OBJECT_TYPE_PIPELINE || type == VK_OBJECT_TYPE_RENDER_PASS;
    bool data = type == VK_OBJECT_TYPE_BUFFER || type == VK_OBJECT_TYPE_IMAGE;
    struct object *object = objects_find(unique ? NULL : device, type, info->objectHandle);
    if (!object && data && info->objectHandle)
        object = objects_add(device, type, info->objectHandle, NULL);
    if (object && (timed || data || type == VK_OBJECT_TYPE_IMAGE_VIEW ||
                   type == VK_OBJECT_TYPE_SHADER_MODULE))
        object->name = info->pObjectName && *info->pObjectName
                           ? objects_site(timed ? SITE_GPU : SITE_LABEL, info->pObjectName, NULL)
                           : 0;
    return device->next.SetDebugUtilsObjectNameEXT(handle, info);
}

/* With no name, it ends one. */
static void label_queue(struct queue *queue, const char *name)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    if (!name)
        queue->label_count -= queue->label_count > 0;
    else if (queue->label_count++ < QUEUE_LABEL_LIMIT)
        queue->labels[queue->label_count - 1] = objects_site(SITE_GPU, name, NULL);
    pthread_mutex_unlock(&queue->lock);
}

HOOK(void, QueueBeginDebugUtilsLabelEXT, (VkQueue handle, const VkDebugUtilsLabelEXT *label))
{
    label_queue(queue_of(handle), label->pLabelName ? label->pLabelName : "");
    device_of(handle)->next.QueueBeginDebugUtilsLabelEXT(handle, label);
}

HOOK(void, QueueEndDebugUtilsLabelEXT, (VkQueue handle))
{
    label_queue(queue_of(handle), NULL);
    device_of(handle)->next.QueueEndDebugUtilsLabelEXT(handle);
}
