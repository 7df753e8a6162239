/* The instance, the device, and the objects that last as long as it does. */
#include <stdio.h>
#include <stdlib.h>

#include "helper.h"

struct gpu gpu;

static struct {
    VkObjectType type;
    void *handle;
} kept[256];
static uint32_t kept_count;

void check(VkResult result, const char *call)
{
    if (result < 0) {
        fprintf(stderr, "%s: error %d\n", call, result);
        exit(1);
    }
}

void require(bool present, const char *what)
{
    if (!present) {
        fprintf(stderr, "This needs %s.\n", what);
        exit(77);
    }
}

static int rank(VkPhysicalDeviceType type)
{
    return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 2 : type != VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static void choose_device(uint32_t version)
{
    VkPhysicalDevice all[16];
    uint32_t count = COUNT(all);
    CHECK(vkEnumeratePhysicalDevices(gpu.instance, &count, all));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(all[i], &properties);
        if (!gpu.physical || rank(properties.deviceType) > rank(gpu.properties.deviceType)) {
            gpu.physical = all[i];
            gpu.properties = properties;
        }
    }
    require(gpu.properties.apiVersion >= version, "a device with a newer Vulkan");
}

void open_instance(uint32_t version, bool debug_utils)
{
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = version};
    VkInstanceCreateInfo info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application,
                                 .enabledExtensionCount = debug_utils,
                                 .ppEnabledExtensionNames = &extension};
    CHECK(vkCreateInstance(&info, NULL, &gpu.instance));
    choose_device(version);
    gpu.family = find_family(VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 0);
    if (debug_utils) {
        gpu.set_name = INSTANCE_FUNCTION(vkSetDebugUtilsObjectNameEXT);
        gpu.begin_label = INSTANCE_FUNCTION(vkCmdBeginDebugUtilsLabelEXT);
        gpu.end_label = INSTANCE_FUNCTION(vkCmdEndDebugUtilsLabelEXT);
    }
}

/* A family that does not exist has no queues. */
static VkQueueFamilyProperties describe_family(uint32_t family)
{
    VkQueueFamilyProperties all[16];
    uint32_t count = COUNT(all);
    vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical, &count, all);
    return family < count ? all[family] : (VkQueueFamilyProperties){0};
}

uint32_t find_family(VkQueueFlags wanted, VkQueueFlags unwanted)
{
    for (uint32_t i = 0; describe_family(i).queueCount; i++)
        if ((describe_family(i).queueFlags & (wanted | unwanted)) == wanted)
            return i;
    return NO_FAMILY;
}

/* Lavapipe 22 crashes at a query if constants were pushed to a stage that has no pipeline. */
static struct layout create_layout(VkShaderStageFlags stages)
{
    struct layout layout = {.stages = stages};
    VkPushConstantRange range = {stages, 0, 2 * sizeof(uint32_t)};
    VkPipelineLayoutCreateInfo info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                       .pSetLayouts = &gpu.set_layout, .pushConstantRangeCount = 1,
                                       .pPushConstantRanges = &range};
    CHECK(vkCreatePipelineLayout(gpu.device, &info, NULL, &layout.handle));
    KEEP(PIPELINE_LAYOUT, layout.handle, NULL);
    return layout;
}

static void create_layouts(void)
{
    VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL},
        {1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, VK_SHADER_STAGE_ALL, NULL}};
    VkDescriptorSetLayoutCreateInfo set = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                           .bindingCount = COUNT(bindings), .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(gpu.device, &set, NULL, &gpu.set_layout));
    KEEP(DESCRIPTOR_SET_LAYOUT, gpu.set_layout, NULL);
    gpu.graphics = create_layout(VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT);
    gpu.compute = create_layout(VK_SHADER_STAGE_COMPUTE_BIT);
}

void open_device(VkDeviceCreateInfo wishes)
{
    require(gpu.family != NO_FAMILY, "a queue for graphics and compute");
    gpu.family_properties = describe_family(gpu.family);
    VkDeviceQueueCreateInfo queues = {TYPE(DEVICE_QUEUE_CREATE_INFO),
                                      .queueFamilyIndex = gpu.family,
                                      .queueCount = gpu.family_properties.queueCount > 1 ? 2 : 1,
                                      .pQueuePriorities = (float[]){1, 1}};
    wishes.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
    wishes.queueCreateInfoCount = 1;
    wishes.pQueueCreateInfos = &queues;
    CHECK(vkCreateDevice(gpu.physical, &wishes, NULL, &gpu.device));
    vkGetDeviceQueue(gpu.device, gpu.family, 0, &gpu.queue);
    if (queues.queueCount > 1)
        vkGetDeviceQueue(gpu.device, gpu.family, 1, &gpu.second_queue);
    gpu.pool = create_pool();
    KEEP(COMMAND_POOL, gpu.pool, NULL);
    create_layouts();
}

void name_object(VkObjectType type, void *handle, const char *name)
{
    VkDebugUtilsObjectNameInfoEXT info = {TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT),
                                          .objectType = type, .objectHandle = (uintptr_t)handle,
                                          .pObjectName = name};
    if (name && gpu.set_name)
        CHECK(gpu.set_name(gpu.device, &info));
}

void keep(VkObjectType type, void *handle, const char *name)
{
    if (kept_count == COUNT(kept))
        abort();
    kept[kept_count].type = type;
    kept[kept_count++].handle = handle;
    name_object(type, handle, name);
}

static void destroy(VkObjectType type, void *handle)
{
#define X(name, function)                                                                          \
    case VK_OBJECT_TYPE_##name:                                                                    \
        function(gpu.device, handle, NULL);                                                        \
        break;
    switch (type) {
        X(BUFFER, vkDestroyBuffer)
        X(COMMAND_POOL, vkDestroyCommandPool)
        X(DESCRIPTOR_POOL, vkDestroyDescriptorPool)
        X(DESCRIPTOR_SET_LAYOUT, vkDestroyDescriptorSetLayout)
        X(DEVICE_MEMORY, vkFreeMemory)
        X(EVENT, vkDestroyEvent)
        X(FENCE, vkDestroyFence)
        X(FRAMEBUFFER, vkDestroyFramebuffer)
        X(IMAGE, vkDestroyImage)
        X(IMAGE_VIEW, vkDestroyImageView)
        X(PIPELINE, vkDestroyPipeline)
        X(PIPELINE_LAYOUT, vkDestroyPipelineLayout)
        X(QUERY_POOL, vkDestroyQueryPool)
        X(RENDER_PASS, vkDestroyRenderPass)
        X(SEMAPHORE, vkDestroySemaphore)
    default:
        abort();
    }
}

void close_gpu(void)
{
    CHECK(vkDeviceWaitIdle(gpu.device));
    for (; kept_count; kept_count--)
        destroy(kept[kept_count - 1].type, kept[kept_count - 1].handle);
    vkDestroyDevice(gpu.device, NULL);
    vkDestroyInstance(gpu.instance, NULL);
    gpu = (struct gpu){0};
}
