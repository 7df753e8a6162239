/* The hooks that make and end devices, and hand out their queues. */
#include "gpu/vulkan/devices.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/vulkan/collector.h"
#include "gpu/vulkan/joints.h"
#include "gpu/vulkan/renderdoc.h"

#define GPU_LIMIT 64

/* Devices that are made on one GPU, at once or in turn, are shown as one. */
static void name_device(struct device *device)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char known[GPU_LIMIT][UUID_TEXT_SIZE];
    VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &id};
    if (device->properties.apiVersion >= VK_API_VERSION_1_1)
        device->instance->GetPhysicalDeviceProperties2(device->gpu, &all);
    char uuid[UUID_TEXT_SIZE];
    module_uuid(id.deviceUUID, uuid);
    pthread_mutex_lock(&lock);
    uint32_t index = 0;
    while (index < GPU_LIMIT - 1 && *known[index] && strcmp(known[index], uuid) != 0)
        index++;
    memcpy(known[index], uuid, sizeof uuid);
    pthread_mutex_unlock(&lock);
    device->index = index;
    device->site = backend->site(SITE_DEVICE, device->properties.deviceName, uuid, index);
}

static void describe_families(struct device *device, const VkDeviceCreateInfo *info)
{
    VkQueueFamilyProperties all[FAMILY_LIMIT];
    uint32_t count = FAMILY_LIMIT - 1;
    device->instance->GetPhysicalDeviceQueueFamilyProperties(device->gpu, &count, all);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        device_family(device, info->pQueueCreateInfos[i].queueFamilyIndex)->queues +=
            info->pQueueCreateInfos[i].queueCount;
    for (uint32_t i = 0; i < count; i++) {
        struct family *family = &device->families[i];
        family->graphics = all[i].queueFlags & VK_QUEUE_GRAPHICS_BIT;
        family->resets = family->graphics || all[i].queueFlags & VK_QUEUE_COMPUTE_BIT;
        if (device->has.timeline && (family->resets || device->has.host_reset))
            family->valid_bits = all[i].timestampValidBits;
    }
}

HOOK(VkResult, CreateDevice,
     (VkPhysicalDevice gpu, const VkDeviceCreateInfo *given, HEAP, VkDevice *handle))
{
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    VkLayerDeviceCreateInfo *link = chain_link(given->pNext, type, VK_LAYER_LINK_INFO);
    VkLayerDeviceCreateInfo *loader = chain_link(given->pNext, type, VK_LOADER_DATA_CALLBACK);
    struct device *device = calloc(1, sizeof *device);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    struct instance *instance = device->instance = instance_of(gpu);
    PFN_vkGetInstanceProcAddr find = instance->find;
    if (instance->has_renderdoc) {
        device->next.find = renderdoc_device_finder();
    } else {
        find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
        device->next.find = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
        link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    }
    device->gpu = gpu;
    device->adopt = loader->u.pfnSetDeviceLoaderData;
    instance->GetPhysicalDeviceProperties(gpu, &device->properties);
    instance->GetPhysicalDeviceMemoryProperties(gpu, &device->memory);

    struct scratch *scratch = NULL;
    VkDeviceCreateInfo info = *given;
    if (device->properties.apiVersion >= VK_API_VERSION_1_1)
        device->has = features_add(instance, gpu, &info, &scratch);
    VkResult result =
        ((PFN_vkCreateDevice)find(instance->handle, "vkCreateDevice"))(gpu, &info, heap, handle);
    scratch_free(scratch);
    if (!result) {
        layer_load_functions(&device->next, instance, device->handle = *handle);
        if (!objects_add(NULL, VK_OBJECT_TYPE_DEVICE, dispatch_key(*handle), device)) {
            device->next.DestroyDevice(*handle, heap);
            result = VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    }
    if (result) {
        free(device);
        return result;
    }
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->pool_lock, NULL);
    pthread_mutex_init(&device->frames.lock, NULL);
    name_device(device);
    describe_families(device, given);
    if (!device->has.timeline)
        module_notice("Vulkan work on %s is counted but not timed: that needs timeline "
                      "semaphores, and a device that is not a group",
                      device->properties.deviceName);
    collector_add(device);
    return VK_SUCCESS;
}

HOOK(void, DestroyDevice, (VkDevice handle, HEAP))
{
    struct device *device = device_of(handle);
    /* The program's work has ended, but what we put behind it may not quite have. */
    collector_check(device, device->next.DeviceWaitIdle(handle));
    collector_remove(device);
    for (struct queue *queue; (queue = device->queues); free(queue)) {
        device->queues = queue->next;
        objects_remove(NULL, VK_OBJECT_TYPE_QUEUE, HANDLE(queue->handle));
        device->next.DestroySemaphore(handle, queue->progress, NULL);
        free(queue->carried);
    }
    joints_destroy(device);
    marks_destroy(device);
    objects_remove(NULL, VK_OBJECT_TYPE_DEVICE, dispatch_key(handle));
    device->next.DestroyDevice(handle, heap);
    free(device);
}

static void follow_queue(struct device *device, VkQueue handle, uint32_t family, uint32_t index)
{
    pthread_mutex_lock(&device->lock);
    struct queue *queue = handle && !queue_of(handle) ? malloc(sizeof *queue) : NULL;
    if (queue) {
        *queue = (struct queue){.next = device->queues,
                                .device = device,
                                .handle = handle,
                                .family = family,
                                .number = QUEUE_VULKAN + 256 * (uint64_t)family + index,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .last = &queue->first};
        VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                          .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
        VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                      .pNext = &type};
        if (device->has.timeline &&
            device->next.CreateSemaphore(device->handle, &info, NULL, &queue->progress))
            queue->progress = VK_NULL_HANDLE;
        device->queues = queue;
        objects_add(NULL, VK_OBJECT_TYPE_QUEUE, HANDLE(handle), queue);
    }
    pthread_mutex_unlock(&device->lock);
}

HOOK(void, GetDeviceQueue, (VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue))
{
    struct device *device = device_of(handle);
    device->next.GetDeviceQueue(handle, family, index, queue);
    follow_queue(device, *queue, family, index);
}

HOOK(void, GetDeviceQueue2, (VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *queue))
{
    struct device *device = device_of(handle);
    device->next.GetDeviceQueue2(handle, info, queue);
    follow_queue(device, *queue, info->queueFamilyIndex, info->queueIndex);
}
