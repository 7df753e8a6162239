#include "gpu/vulkan/features.h"

#include <stddef.h>
#include <string.h>

#define ADDED_AT_MOST 8

struct request {
    VkDeviceCreateInfo *info;
    struct scratch **scratch;
    VkExtensionProperties *offered;
    uint32_t offered_count;
    const char **names;
};

static bool enabled(const VkDeviceCreateInfo *info, const char *name)
{
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], name) == 0)
            return true;
    return false;
}

static bool add_extension(const struct request *request, const char *name)
{
    for (uint32_t i = 0; i < request->offered_count && !enabled(request->info, name); i++)
        if (strcmp(request->offered[i].extensionName, name) == 0)
            request->names[request->info->enabledExtensionCount++] = name;
    return enabled(request->info, name);
}

/* In a struct that the chain has. */
static bool switch_on(const struct request *request, VkStructureType type, size_t offset)
{
    const char *given = chain_find(request->info->pNext, type);
    if (*(const VkBool32 *)(given + offset))
        return true;
    char *copy = chain_edit(request->scratch, &request->info->pNext, type, 0);
    if (copy)
        *(VkBool32 *)(copy + offset) = VK_TRUE;
    return copy;
}

/* Each of these extensions requires its feature, which is the first member of its struct. If it is
 * part of Vulkan 1.2, it lies at `core` in that version's struct, which excludes the other. */
static bool add_feature(const struct request *request, const char *extension, VkStructureType type,
                        size_t core)
{
    const VkStructureType all = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    if (!add_extension(request, extension))
        return false;
    if (core && chain_find(request->info->pNext, all))
        return switch_on(request, all, core);
    if (!chain_find(request->info->pNext, type)) {
        VkBaseInStructure *own = scratch_take(request->scratch, 2, sizeof *own);
        if (!own)
            return false;
        *own = (VkBaseInStructure){type, request->info->pNext};
        *(VkBool32 *)(own + 1) = VK_TRUE;
        request->info->pNext = own;
    }
    return switch_on(request, type, sizeof(VkBaseInStructure));
}

/* Mesh shaders may not draw while vertices are being counted. */
static bool add_statistics(const struct request *request, const VkPhysicalDeviceFeatures *offered)
{
    VkDeviceCreateInfo *info = request->info;
    if (!offered->pipelineStatisticsQuery || enabled(info, "VK_EXT_mesh_shader"))
        return false;
    if (chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2))
        return switch_on(request, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                         offsetof(VkPhysicalDeviceFeatures2, features.pipelineStatisticsQuery));
    VkPhysicalDeviceFeatures *features = scratch_take(request->scratch, 1, sizeof *features);
    if (!features)
        return false;
    *features = info->pEnabledFeatures ? *info->pEnabledFeatures : *features;
    features->pipelineStatisticsQuery = VK_TRUE;
    info->pEnabledFeatures = features;
    return true;
}

static void add_calibration(const struct request *request, const struct instance *instance,
                            VkPhysicalDevice gpu, struct features *has)
{
    VkTimeDomainEXT domains[8];
    uint32_t count = COUNT(domains);
    if (!instance->GetPhysicalDeviceCalibrateableTimeDomainsEXT ||
        !add_extension(request, "VK_EXT_calibrated_timestamps") ||
        instance->GetPhysicalDeviceCalibrateableTimeDomainsEXT(gpu, &count, domains) < 0)
        return;
    for (uint32_t i = 0; i < count; i++) {
        has->calibration |= domains[i] == VK_TIME_DOMAIN_DEVICE_EXT;
        has->monotonic |= domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
    }
}

struct features features_add(const struct instance *instance, VkPhysicalDevice gpu,
                             VkDeviceCreateInfo *info, struct scratch **scratch)
{
    struct features has = {0};
    struct request request = {.info = info, .scratch = scratch};
    const VkDeviceGroupDeviceCreateInfo *group =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    instance->EnumerateDeviceExtensionProperties(gpu, NULL, &request.offered_count, NULL);
    request.offered = scratch_take(scratch, request.offered_count, sizeof *request.offered);
    request.names =
        scratch_take(scratch, info->enabledExtensionCount + ADDED_AT_MOST, sizeof *request.names);
    if ((group && group->physicalDeviceCount > 1) || !request.offered || !request.names ||
        instance->EnumerateDeviceExtensionProperties(gpu, NULL, &request.offered_count,
                                                     request.offered) < 0)
        return has;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        request.names[i] = info->ppEnabledExtensionNames[i];
    info->ppEnabledExtensionNames = request.names;

    has.timeline = add_feature(&request, "VK_KHR_timeline_semaphore",
                               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES,
                               offsetof(VkPhysicalDeviceVulkan12Features, timelineSemaphore));
    has.host_reset = add_feature(&request, "VK_EXT_host_query_reset",
                                 VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
                                 offsetof(VkPhysicalDeviceVulkan12Features, hostQueryReset));
    has.fault = add_feature(&request, "VK_EXT_device_fault",
                            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT, 0);
    has.markers = add_extension(&request, "VK_AMD_buffer_marker");
    has.checkpoints =
        !has.markers && add_extension(&request, "VK_NV_device_diagnostic_checkpoints");
    has.budget = add_extension(&request, "VK_EXT_memory_budget");
    add_calibration(&request, instance, gpu, &has);
    VkPhysicalDeviceFeatures offered;
    instance->GetPhysicalDeviceFeatures(gpu, &offered);
    has.statistics = add_statistics(&request, &offered);
    return has;
}
