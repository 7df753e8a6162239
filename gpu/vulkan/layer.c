/* What the loader calls: negotiation, instances, and finding functions. */
#include "gpu/vulkan/layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/vulkan/chain.h"
#include "gpu/vulkan/devices.h"
#include "gpu/vulkan/recording.h"
#include "gpu/vulkan/renderdoc.h"

static const char *const suffixes[] = {"KHR", "EXT", "AMD", ""};

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names */
extern HIDDEN const struct hook __start_vulkan_hooks[], __stop_vulkan_hooks[];

static PFN_vkVoidFunction find_hook(const char *name)
{
    for (const struct hook *hook = __start_vulkan_hooks; hook < __stop_vulkan_hooks; hook++) {
        size_t length = strlen(hook->name);
        for (size_t i = 0; i < COUNT(suffixes) && strncmp(name, hook->name, length) == 0; i++)
            if (strcmp(name + length, suffixes[i]) == 0)
                return hook->function;
    }
    return NULL;
}

/* An extension's name comes first: only that answers for certain that the call may be used. */
static PFN_vkVoidFunction load(PFN_vkGetDeviceProcAddr find, const struct instance *instance,
                               VkDevice device, const char *name)
{
    PFN_vkVoidFunction function = NULL;
    for (size_t i = 0; !function && i < COUNT(suffixes); i++) {
        char whole[80];
        snprintf(whole, sizeof whole, "%s%s", name, suffixes[i]);
        function = find(device, whole);
    }
    /* These belong to an extension of the instance. */
    return function || !strstr(name, "DebugUtils") ? function
                                                   : instance->find(instance->handle, name);
}

void layer_load_functions(struct device_functions *functions, const struct instance *instance,
                          VkDevice device)
{
#define X(name, ...)                                                                               \
    functions->name = (PFN_vk##name)load(functions->find, instance, device, "vk" #name);
    DEVICE_FUNCTIONS(X)
    COMMANDS(X)
#undef X
}

struct instance *instance_of(const void *handle)
{
    return objects_data(NULL, VK_OBJECT_TYPE_INSTANCE, dispatch_key(handle));
}

HOOK(VkResult, CreateInstance, (const VkInstanceCreateInfo *given, HEAP, VkInstance *handle))
{
    VkLayerInstanceCreateInfo *link =
        chain_link(given->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    struct instance *instance = calloc(1, sizeof *instance);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    instance->has_renderdoc = (instance->find = renderdoc_load());
    if (!instance->has_renderdoc) { /* which would take up the link in our place */
        instance->find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
        link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    }

    /* We need 1.1, which takes nothing from a program for 1.0. */
    VkInstanceCreateInfo info = *given;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO};
    application = given->pApplicationInfo ? *given->pApplicationInfo : application;
    if (application.apiVersion < VK_API_VERSION_1_1)
        application.apiVersion = VK_API_VERSION_1_1;
    info.pApplicationInfo = &application;
    VkResult result =
        ((PFN_vkCreateInstance)instance->find(NULL, "vkCreateInstance"))(&info, heap, handle);
    if (result) {
        free(instance);
        return result;
    }
    instance->handle = *handle;
#define X(name) instance->name = (PFN_vk##name)instance->find(*handle, "vk" #name);
    INSTANCE_FUNCTIONS(X)
#undef X
    if (objects_add(NULL, VK_OBJECT_TYPE_INSTANCE, dispatch_key(*handle), instance))
        return VK_SUCCESS;
    instance->DestroyInstance(*handle, heap);
    free(instance);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

HOOK(void, DestroyInstance, (VkInstance handle, HEAP))
{
    struct instance *instance = objects_remove(NULL, VK_OBJECT_TYPE_INSTANCE, dispatch_key(handle));
    instance->DestroyInstance(handle, heap);
    free(instance);
}

HOOK(VkResult, GetPhysicalDeviceSurfaceSupportKHR,
     (VkPhysicalDevice gpu, uint32_t family, VkSurfaceKHR surface, VkBool32 *supported))
{
    struct instance *instance = instance_of(gpu);
    VkResult result = instance->GetPhysicalDeviceSurfaceSupportKHR(gpu, family, surface, supported);
    instance->presents = true;
    return result;
}

HOOK(PFN_vkVoidFunction, GetDeviceProcAddr, (VkDevice handle, const char *name))
{
    PFN_vkVoidFunction next = device_of(handle)->next.find(handle, name);
    PFN_vkVoidFunction hook = next ? find_hook(name) : NULL;
    return hook ? hook : next;
}

HOOK(PFN_vkVoidFunction, GetInstanceProcAddr, (VkInstance handle, const char *name))
{
    const struct instance *instance = handle ? instance_of(handle) : NULL;
    PFN_vkVoidFunction next = instance ? instance->find(handle, name) : NULL;
    PFN_vkVoidFunction hook = next || !instance ? find_hook(name) : NULL;
    return hook ? hook : next;
}

ZT_API_ list_extensions zonetop_list_extensions;

/* The loader calls this with no instance, and before any negotiation. */
VkResult zonetop_list_extensions(const VkEnumerateInstanceExtensionPropertiesChain *chain,
                                 const char *layer, uint32_t *count, VkExtensionProperties *all)
{
    backend = backend ? backend : module_find_client();
    list_extensions *filter = backend ? renderdoc_extension_filter() : NULL;
    return filter ? filter(chain, layer, count, all)
                  : chain->pfnNextLayer(chain->pNextLink, layer, count, all);
}

/* A failure makes the loader go on without the layer. */
ZT_API_ VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
    backend = backend ? backend : module_find_client();
    if (!backend || interface->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    *backend->vulkan_zone = recording_zone;
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = hook_GetInstanceProcAddr;
    interface->pfnGetDeviceProcAddr = hook_GetDeviceProcAddr;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
