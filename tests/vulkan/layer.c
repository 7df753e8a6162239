/* The test layer's dealings with the loader. */
#include "layer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 16
};

/* A slot belongs to the dispatch table that its key points to. */
static _Atomic(void *) keys[SLOTS];
static union {
    struct instance instance;
    struct device device;
} slots[SLOTS];

void misused(const char *how)
{
    fprintf(stderr, "VK_LAYER_ZONETOP_test: %s\n", how);
    abort();
}

static void claim_slot(const void *handle)
{
    for (int i = 0; i < SLOTS; i++) {
        void *vacant = NULL;
        if (atomic_compare_exchange_strong(&keys[i], &vacant, *(void *const *)handle))
            return;
    }
    misused("too many instances and devices");
}

static int slot_of(const void *handle)
{
    for (int i = 0; i < SLOTS; i++)
        if (keys[i] == *(void *const *)handle)
            return i;
    misused("a handle without the loader's dispatch table");
}

struct instance *instance_of(const void *handle)
{
    return &slots[slot_of(handle)].instance;
}

struct device *device_of(const void *handle)
{
    return &slots[slot_of(handle)].device;
}

void *find_in_chain(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *item = chain;
    while (item && item->sType != type)
        item = item->pNext;
    return (void *)item;
}

/* The loader's structures for instances and devices begin alike. */
static void *find_link(const void *chain, VkStructureType type)
{
    VkLayerInstanceCreateInfo *link = find_in_chain(chain, type);
    while (link->function != VK_LAYER_LINK_INFO)
        link = find_in_chain(link->pNext, type);
    return link;
}

#define LOAD(name)                                                                                 \
    next->name = (PFN_vk##name)next->find(next->handle, "vk" #name);                               \
    if (!next->name)                                                                               \
        next->name = (PFN_vk##name)next->find(next->handle, "vk" #name "KHR");

static VkResult hook_CreateInstance(const VkInstanceCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    PFN_vkGetInstanceProcAddr find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result =
        ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(info, allocator, handle);
    if (result != VK_SUCCESS)
        return result;
    claim_slot(*handle);
    struct instance *next = instance_of(*handle);
    *next = (struct instance){.handle = *handle, .find = find};
    INSTANCE_CALLS(LOAD)
    return VK_SUCCESS;
}

static void hook_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    PFN_vkDestroyInstance destroy = instance_of(handle)->DestroyInstance;
    keys[slot_of(handle)] = NULL;
    destroy(handle, allocator);
}

static VkResult hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const struct instance *instance = instance_of(physical);
    VkPhysicalDeviceProperties properties;
    instance->GetPhysicalDeviceProperties(physical, &properties);
    if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
        return VK_ERROR_INITIALIZATION_FAILED;

    VkLayerDeviceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    struct device device = {.find = link->u.pLayerInfo->pfnNextGetDeviceProcAddr};
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(
        instance->handle, "vkCreateDevice");
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    const char *real[info->enabledExtensionCount + 1];
    VkDeviceCreateInfo stripped = *info;
    stripped.enabledExtensionCount = 0;
    stripped.ppEnabledExtensionNames = real;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        enum imitation imitation = imitation_named(info->ppEnabledExtensionNames[i]);
        if (imitation == IMITATIONS)
            real[stripped.enabledExtensionCount++] = info->ppEnabledExtensionNames[i];
        else
            device.enabled[imitation] = true;
    }

    /* Its neighbours in the chain may be read-only, so it is emptied for now, not unlinked. */
    VkPhysicalDeviceFaultFeaturesEXT asked = {0};
    VkPhysicalDeviceFaultFeaturesEXT *fault =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT);
    if (fault && device.enabled[FAULT]) {
        asked = *fault;
        fault->deviceFault = fault->deviceFaultVendorBinary = VK_FALSE;
    }
    VkResult result = create(physical, &stripped, allocator, handle);
    if (fault && device.enabled[FAULT])
        *fault = asked;
    device.fault_feature = asked.deviceFault;
    if (result != VK_SUCCESS)
        return result;
    device.handle = *handle;
    claim_slot(*handle);
    struct device *next = device_of(*handle);
    *next = device;
    DEVICE_CALLS(LOAD)
    prepare_loss(next);
    prepare_checkpoints(next);
    return VK_SUCCESS;
}

static void hook_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    PFN_vkDestroyDevice destroy = device->DestroyDevice;
    release_loss(device);
    release_checkpoints(device);
    keys[slot_of(handle)] = NULL;
    destroy(handle, allocator);
}

static PFN_vkVoidFunction find_hook(const struct hook *hooks, const char *name)
{
    for (; hooks && hooks->name; hooks++) {
        size_t length = strlen(hooks->name);
        if (strncmp(name, hooks->name, length) == 0 &&
            (!name[length] || strcmp(name + length, "KHR") == 0))
            return hooks->function;
    }
    return NULL;
}

static PFN_vkVoidFunction hook_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    static const struct hook own[] = {HOOK(GetDeviceProcAddr), HOOK(DestroyDevice), {0}};
    const struct hook *replacements[] = {own, loss_hooks, query_hooks};
    const struct device *device = device_of(handle);
    PFN_vkVoidFunction real = device->find(handle, name), hook = NULL;
    for (uint32_t i = 0; real && !hook && i < COUNT(replacements); i++)
        hook = find_hook(replacements[i], name);
    for (int i = 0; !hook && i < IMITATIONS; i++)
        hook = device->enabled[i] ? find_hook(imitation_hooks[i], name) : NULL;
    return hook ? hook : real;
}

static PFN_vkVoidFunction hook_GetInstanceProcAddr(VkInstance handle, const char *name)
{
    static const struct hook own[] = {HOOK(GetInstanceProcAddr), HOOK(GetDeviceProcAddr),
                                      HOOK(CreateInstance),      HOOK(DestroyInstance),
                                      HOOK(CreateDevice),        {0}};
    PFN_vkVoidFunction hook = find_hook(own, name);
    if (hook || !handle)
        return hook;
    PFN_vkVoidFunction real = instance_of(handle)->find(handle, name);
    hook = find_hook(property_hooks, name);
    return real && hook ? hook : real;
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = hook_GetInstanceProcAddr;
    interface->pfnGetDeviceProcAddr = hook_GetDeviceProcAddr;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
