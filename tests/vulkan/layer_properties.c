/* What the test layer says about the device, and the limits that follow from it. */
#include "layer.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *word;
    VkExtensionProperties extension;
} imitations[IMITATIONS] = {
    [MARKER] = {"marker", {VK_AMD_BUFFER_MARKER_EXTENSION_NAME, 1}},
    [CHECKPOINTS] = {"checkpoints", {VK_NV_DEVICE_DIAGNOSTIC_CHECKPOINTS_EXTENSION_NAME, 2}},
    [FAULT] = {"fault", {VK_EXT_DEVICE_FAULT_EXTENSION_NAME, 1}},
    [BUDGET] = {"budget", {VK_EXT_MEMORY_BUDGET_EXTENSION_NAME, 1}},
};

static bool is_listed(const char *variable, const char *word)
{
    for (const char *rest = getenv(variable); rest && *rest; rest += *rest == ',') {
        size_t length = strcspn(rest, ",");
        if (length == strlen(word) && strncmp(rest, word, length) == 0)
            return true;
        rest += length;
    }
    return false;
}

static bool is_imitated(enum imitation imitation)
{
    return is_listed("TEST_EXTENSIONS", imitations[imitation].word);
}

static bool is_transfer_only(void)
{
    return is_listed("TEST_TRANSFER_ONLY", "1");
}

static uint32_t valid_bits(void)
{
    const char *bits = getenv("TEST_VALID_BITS");
    return bits && *bits ? (uint32_t)strtoul(bits, NULL, 10) : 64;
}

enum imitation imitation_named(const char *extension)
{
    for (enum imitation i = 0; i < IMITATIONS; i++)
        if (is_imitated(i) && strcmp(extension, imitations[i].extension.extensionName) == 0)
            return i;
    return IMITATIONS;
}

static VkResult hook_EnumerateDeviceExtensionProperties(VkPhysicalDevice physical,
                                                        const char *layer, uint32_t *count,
                                                        VkExtensionProperties *into)
{
    PFN_vkEnumerateDeviceExtensionProperties next =
        instance_of(physical)->EnumerateDeviceExtensionProperties;
    if (layer && *layer)
        return next(physical, layer, count, into);
    VkExtensionProperties all[512];
    uint32_t real = COUNT(all) - IMITATIONS, shown = 0;
    VkResult result = next(physical, NULL, &real, all);
    if (result != VK_SUCCESS)
        return result;
    for (uint32_t i = 0; i < real; i++)
        if (!is_listed("TEST_HIDE", all[i].extensionName) &&
            imitation_named(all[i].extensionName) == IMITATIONS)
            all[shown++] = all[i];
    for (enum imitation i = 0; i < IMITATIONS; i++)
        if (is_imitated(i))
            all[shown++] = imitations[i].extension;
    if (!into || *count > shown)
        *count = shown;
    if (into)
        memcpy(into, all, *count * sizeof *all);
    return *count < shown ? VK_INCOMPLETE : VK_SUCCESS;
}

static void hook_GetPhysicalDeviceFeatures2(VkPhysicalDevice physical,
                                            VkPhysicalDeviceFeatures2 *features)
{
    instance_of(physical)->GetPhysicalDeviceFeatures2(physical, features);
    VkPhysicalDeviceFaultFeaturesEXT *fault =
        find_in_chain(features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT);
    if (fault && is_imitated(FAULT))
        fault->deviceFault = fault->deviceFaultVendorBinary = VK_TRUE;
}

static void hook_GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice physical,
                                                    VkPhysicalDeviceMemoryProperties2 *memory)
{
    instance_of(physical)->GetPhysicalDeviceMemoryProperties2(physical, memory);
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget =
        find_in_chain(memory, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    for (uint32_t i = 0; budget && is_imitated(BUDGET) && i < VK_MAX_MEMORY_HEAPS; i++) {
        bool exists = i < memory->memoryProperties.memoryHeapCount;
        budget->heapBudget[i] = exists ? 123456789 : 0;
        budget->heapUsage[i] = exists ? 12345678 : 0;
    }
}

static void disguise(VkQueueFamilyProperties *family)
{
    family->timestampValidBits = valid_bits();
    if (is_transfer_only())
        family->queueFlags = VK_QUEUE_TRANSFER_BIT;
}

static void hook_GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
                                                        VkQueueFamilyProperties *families)
{
    instance_of(physical)->GetPhysicalDeviceQueueFamilyProperties(physical, count, families);
    for (uint32_t i = 0; families && i < *count; i++)
        disguise(&families[i]);
}

static void hook_GetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice physical, uint32_t *count,
                                                         VkQueueFamilyProperties2 *families)
{
    instance_of(physical)->GetPhysicalDeviceQueueFamilyProperties2(physical, count, families);
    for (uint32_t i = 0; families && i < *count; i++) {
        disguise(&families[i].queueFamilyProperties);
        VkQueueFamilyCheckpointPropertiesNV *checkpoints =
            find_in_chain(&families[i], VK_STRUCTURE_TYPE_QUEUE_FAMILY_CHECKPOINT_PROPERTIES_NV);
        if (checkpoints && is_imitated(CHECKPOINTS))
            checkpoints->checkpointExecutionStageMask =
                VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
    }
}

const struct hook property_hooks[] = {
    HOOK(EnumerateDeviceExtensionProperties),      HOOK(GetPhysicalDeviceFeatures2),
    HOOK(GetPhysicalDeviceMemoryProperties2),      HOOK(GetPhysicalDeviceQueueFamilyProperties),
    HOOK(GetPhysicalDeviceQueueFamilyProperties2), {0}};

static void hook_CmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                                   uint32_t count)
{
    if (is_transfer_only())
        misused("vkCmdResetQueryPool on a transfer queue");
    device_of(commands)->CmdResetQueryPool(commands, pool, first, count);
}

static void hook_CmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                                         uint32_t count, VkBuffer buffer, VkDeviceSize offset,
                                         VkDeviceSize stride, VkQueryResultFlags flags)
{
    if (is_transfer_only())
        misused("vkCmdCopyQueryPoolResults on a transfer queue");
    device_of(commands)->CmdCopyQueryPoolResults(commands, pool, first, count, buffer, offset,
                                                 stride, flags);
}

/* Queries keep their upper bits, so only a reader that masks both finds that the two agree. */
static VkResult hook_GetCalibratedTimestampsEXT(VkDevice handle, uint32_t count,
                                                const VkCalibratedTimestampInfoEXT *clocks,
                                                uint64_t *times, uint64_t *deviation)
{
    VkResult result =
        device_of(handle)->GetCalibratedTimestampsEXT(handle, count, clocks, times, deviation);
    uint32_t bits = valid_bits();
    for (uint32_t i = 0; bits > 0 && bits < 64 && i < count; i++)
        if (clocks[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT)
            times[i] += UINT64_C(0xa5a5a5a5a5a5a5a5) << bits;
    return result;
}

const struct hook query_hooks[] = {
    HOOK(CmdResetQueryPool), HOOK(CmdCopyQueryPoolResults), HOOK(GetCalibratedTimestampsEXT), {0}};
