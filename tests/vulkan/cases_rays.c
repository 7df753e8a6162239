/* The least that traces rays: a generation shader, and nothing to hit. */
#include "cases.h"

#include "shaders/rays.rgen.h"

#define DEVICE_FUNCTION(name) ((PFN_##name)vkGetDeviceProcAddr(gpu.device, #name))

static bool has_extension(const char *name)
{
    static VkExtensionProperties all[1024];
    uint32_t count = COUNT(all);
    CHECK(vkEnumerateDeviceExtensionProperties(gpu.physical, NULL, &count, all));
    while (count && strcmp(all[count - 1].extensionName, name) != 0)
        count--;
    return count > 0;
}

/* The first extension implies the others, and both features. */
static void start_rays(void)
{
    const char *extensions[] = {VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME,
                                VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                                VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME};
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
        TYPE(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR), .rayTracingPipeline = VK_TRUE};
    VkPhysicalDeviceVulkan12Features addresses = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                                  .pNext = &rays, .bufferDeviceAddress = VK_TRUE};
    open_instance(VK_API_VERSION_1_2, true);
    require(has_extension(extensions[0]), extensions[0]);
    start_with((VkDeviceCreateInfo){.pNext = &addresses,
                                    .enabledExtensionCount = COUNT(extensions),
                                    .ppEnabledExtensionNames = extensions});
}

static VkPipeline create_ray_pipeline(const char *name)
{
    VkPipelineShaderStageCreateInfo stage =
        create_stage(VK_SHADER_STAGE_RAYGEN_BIT_KHR, SHADER(rays_rgen));
    VkRayTracingShaderGroupCreateInfoKHR group = {TYPE(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR),
                                                  .type =
                                                      VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
                                                  .generalShader = 0,
                                                  .closestHitShader = VK_SHADER_UNUSED_KHR,
                                                  .anyHitShader = VK_SHADER_UNUSED_KHR,
                                                  .intersectionShader = VK_SHADER_UNUSED_KHR};
    VkRayTracingPipelineCreateInfoKHR info = {TYPE(RAY_TRACING_PIPELINE_CREATE_INFO_KHR),
                                              .stageCount = 1,
                                              .pStages = &stage,
                                              .groupCount = 1,
                                              .pGroups = &group,
                                              .maxPipelineRayRecursionDepth = 1,
                                              .layout = gpu.compute.handle};
    VkPipeline pipeline;
    CHECK(DEVICE_FUNCTION(vkCreateRayTracingPipelinesKHR)(
        gpu.device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(gpu.device, stage.module, NULL);
    KEEP(PIPELINE, pipeline, name);
    return pipeline;
}

static VkDeviceSize round_up(VkDeviceSize value, VkDeviceSize unit)
{
    return (value + unit - 1) / unit * unit;
}

static VkStridedDeviceAddressRegionKHR create_binding_table(VkPipeline pipeline)
{
    VkPhysicalDeviceRayTracingPipelinePropertiesKHR limits = {
        TYPE(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR)};
    VkPhysicalDeviceProperties2 properties = {TYPE(PHYSICAL_DEVICE_PROPERTIES_2), .pNext = &limits};
    vkGetPhysicalDeviceProperties2(gpu.physical, &properties);
    VkDeviceSize size = round_up(limits.shaderGroupHandleSize, limits.shaderGroupHandleAlignment);
    struct buffer table = create_buffer("binding table", size + limits.shaderGroupBaseAlignment,
                                        VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR |
                                            VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
                                        ON_DEVICE | ON_HOST);
    VkBufferDeviceAddressInfo info = {TYPE(BUFFER_DEVICE_ADDRESS_INFO), .buffer = table.handle};
    VkDeviceAddress base = vkGetBufferDeviceAddress(gpu.device, &info);
    VkDeviceAddress aligned = round_up(base, limits.shaderGroupBaseAlignment);
    CHECK(DEVICE_FUNCTION(vkGetRayTracingShaderGroupHandlesKHR)(
        gpu.device, pipeline, 0, 1, limits.shaderGroupHandleSize,
        (char *)table.mapped + (aligned - base)));
    return (VkStridedDeviceAddressRegionKHR){aligned, size, size};
}

void case_rays(long submissions)
{
    start_rays();
    PFN_vkCmdTraceRaysKHR vkCmdTraceRaysKHR = DEVICE_FUNCTION(vkCmdTraceRaysKHR);
    VkPipeline pipeline = create_ray_pipeline("generate");
    VkStridedDeviceAddressRegionKHR table = create_binding_table(pipeline), none = {0};
    VkCommandBuffer commands = record("rays", REUSABLE);
    begin_label(commands, "rays");
    bind_pipeline(commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline, workload.set);
    vkCmdTraceRaysKHR(commands, &table, &none, &none, &none, 64, 1, 1);
    end_label(commands);
    barrier(commands);
    run(seal(commands), submissions);
}
