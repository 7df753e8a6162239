/* The layer's place between the program and the driver: its hooks, and the calls below it. */
#ifndef GPU_VULKAN_LAYER_H
#define GPU_VULKAN_LAYER_H

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#include "gpu/module.h"
#include "gpu/vulkan/commands.h"

/* Newer than the oldest headers that we build with. */
#ifndef VK_EXT_shader_object
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
typedef void (*PFN_vkCmdBindShadersEXT)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits *,
                                        const VkShaderEXT *);
#endif
#ifndef VK_EXT_device_generated_commands
typedef struct VkGeneratedCommandsInfoEXT VkGeneratedCommandsInfoEXT;
typedef void (*PFN_vkCmdExecuteGeneratedCommandsEXT)(VkCommandBuffer, VkBool32,
                                                     const VkGeneratedCommandsInfoEXT *);
#endif
typedef void (*PFN_vkCmdEndRendering2)(VkCommandBuffer, const void *);

#define INSTANCE_FUNCTIONS(X)                                                                      \
    X(DestroyInstance)                                                                             \
    X(EnumerateDeviceExtensionProperties)                                                          \
    X(GetPhysicalDeviceCalibrateableTimeDomainsEXT)                                                \
    X(GetPhysicalDeviceFeatures)                                                                   \
    X(GetPhysicalDeviceMemoryProperties)                                                           \
    X(GetPhysicalDeviceMemoryProperties2)                                                          \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceProperties2)                                                                \
    X(GetPhysicalDeviceQueueFamilyProperties)                                                      \
    X(GetPhysicalDeviceSurfaceSupportKHR)

/* Besides those in commands.h. */
#define DEVICE_FUNCTIONS(X)                                                                        \
    X(AcquireNextImage2KHR)                                                                        \
    X(AcquireNextImageKHR)                                                                         \
    X(AllocateCommandBuffers)                                                                      \
    X(AllocateMemory)                                                                              \
    X(BeginCommandBuffer)                                                                          \
    X(BindBufferMemory)                                                                            \
    X(CmdBeginDebugUtilsLabelEXT)                                                                  \
    X(CmdBeginQuery)                                                                               \
    X(CmdBindShadersEXT)                                                                           \
    X(CmdEndDebugUtilsLabelEXT)                                                                    \
    X(CmdEndQuery)                                                                                 \
    X(CmdEndRenderPass)                                                                            \
    X(CmdEndRenderPass2)                                                                           \
    X(CmdEndRendering)                                                                             \
    X(CmdEndRendering2)                                                                            \
    X(CmdResetQueryPool)                                                                           \
    X(CmdSetCheckpointNV)                                                                          \
    X(CmdWriteBufferMarkerAMD)                                                                     \
    X(CmdWriteTimestamp)                                                                           \
    X(CreateBuffer)                                                                                \
    X(CreateCommandPool)                                                                           \
    X(CreateComputePipelines)                                                                      \
    X(CreateFramebuffer)                                                                           \
    X(CreateGraphicsPipelines)                                                                     \
    X(CreateImage)                                                                                 \
    X(CreateImageView)                                                                             \
    X(CreateQueryPool)                                                                             \
    X(CreateRayTracingPipelinesKHR)                                                                \
    X(CreateRenderPass)                                                                            \
    X(CreateRenderPass2)                                                                           \
    X(CreateSemaphore)                                                                             \
    X(CreateShaderModule)                                                                          \
    X(CreateSwapchainKHR)                                                                          \
    X(DestroyBuffer)                                                                               \
    X(DestroyCommandPool)                                                                          \
    X(DestroyDevice)                                                                               \
    X(DestroyFence)                                                                                \
    X(DestroyFramebuffer)                                                                          \
    X(DestroyImage)                                                                                \
    X(DestroyImageView)                                                                            \
    X(DestroyPipeline)                                                                             \
    X(DestroyQueryPool)                                                                            \
    X(DestroyRenderPass)                                                                           \
    X(DestroySemaphore)                                                                            \
    X(DestroyShaderModule)                                                                         \
    X(DeviceWaitIdle)                                                                              \
    X(EndCommandBuffer)                                                                            \
    X(FreeCommandBuffers)                                                                          \
    X(FreeMemory)                                                                                  \
    X(GetBufferMemoryRequirements)                                                                 \
    X(GetCalibratedTimestampsEXT)                                                                  \
    X(GetDeviceFaultInfoEXT)                                                                       \
    X(GetDeviceQueue)                                                                              \
    X(GetDeviceQueue2)                                                                             \
    X(GetEventStatus)                                                                              \
    X(GetFenceStatus)                                                                              \
    X(GetQueryPoolResults)                                                                         \
    X(GetQueueCheckpointDataNV)                                                                    \
    X(GetSemaphoreCounterValue)                                                                    \
    X(MapMemory)                                                                                   \
    X(QueueBeginDebugUtilsLabelEXT)                                                                \
    X(QueueEndDebugUtilsLabelEXT)                                                                  \
    X(QueuePresentKHR)                                                                             \
    X(QueueSubmit)                                                                                 \
    X(QueueSubmit2)                                                                                \
    X(QueueWaitIdle)                                                                               \
    X(ResetCommandBuffer)                                                                          \
    X(ResetCommandPool)                                                                            \
    X(ResetQueryPool)                                                                              \
    X(SetDebugUtilsObjectNameEXT)                                                                  \
    X(WaitForFences)                                                                               \
    X(WaitSemaphores)

#define MEMBER(name) PFN_vk##name name;
#define COMMAND_MEMBER(name, class, arguments) MEMBER(name)

struct instance {
    VkInstance handle;
    PFN_vkGetInstanceProcAddr find;
    bool has_renderdoc;    /* just below us */
    _Atomic bool presents; /* it has a window */
    INSTANCE_FUNCTIONS(MEMBER)
};

/* A function that the device lacks is NULL. */
struct device_functions {
    PFN_vkGetDeviceProcAddr find;
    DEVICE_FUNCTIONS(MEMBER)
    COMMANDS(COMMAND_MEMBER)
};

/* Of an instance or a physical device. */
struct instance *instance_of(const void *handle);

void layer_load_functions(struct device_functions *functions, const struct instance *instance,
                          VkDevice device);

struct hook {
    const char *name;
    PFN_vkVoidFunction function;
};

/* Defines the layer's own version of a call. It also serves the call's names from before it was
 * part of the core. */
#define HOOK(type, name, parameters)                                                               \
    static type hook_##name parameters;                                                            \
    _Static_assert(__builtin_types_compatible_p(__typeof__(&hook_##name), PFN_vk##name), #name);   \
    __attribute__((section("vulkan_hooks"), used,                                                  \
                   aligned(8))) static const struct hook entry_##name = {                          \
        "vk" #name, (PFN_vkVoidFunction)hook_##name};                                              \
    static type hook_##name parameters

#define HEAP const VkAllocationCallbacks *heap

/* The site of a CPU zone, which is looked up once. */
#define CPU_SITE(name)                                                                             \
    __extension__({                                                                                \
        static _Atomic uint32_t site_;                                                             \
        if (!RELAXED(site_))                                                                       \
            SET_RELAXED(site_, backend->site(SITE_ZONE, name, "", 0));                             \
        RELAXED(site_);                                                                            \
    })
#define CPU_ZONE(name) backend->begin(CPU_SITE(name))

#endif
