/*
 * VK_LAYER_ZONETOP_test sits directly over lavapipe and imitates what that lacks. It leans on what
 * lavapipe tolerates, such as transfers and events inside a pass, so it refuses any real GPU.
 *
 *     (always)              the device is lost at a poison command; see poison.h
 *     TEST_EXTENSIONS=a,b   imitates any of marker, checkpoints, fault and budget
 *     TEST_HIDE=a,b         hides real extensions
 *     TEST_VALID_BITS=n     reports that many bits in a timestamp
 *     TEST_TRANSFER_ONLY=1  reports a queue family that can only transfer
 */
#ifndef TESTS_VULKAN_LAYER_H
#define TESTS_VULKAN_LAYER_H

#include <stdbool.h>

#include <vulkan/vk_layer.h>

#include "examples/vulkan/helper.h"

#define INSTANCE_CALLS(X)                                                                          \
    X(DestroyInstance)                                                                             \
    X(EnumerateDeviceExtensionProperties)                                                          \
    X(GetPhysicalDeviceFeatures2)                                                                  \
    X(GetPhysicalDeviceMemoryProperties2)                                                          \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceQueueFamilyProperties)                                                      \
    X(GetPhysicalDeviceQueueFamilyProperties2)

#define DEVICE_CALLS(X)                                                                            \
    X(AllocateMemory)                                                                              \
    X(BindBufferMemory)                                                                            \
    X(CmdCopyQueryPoolResults)                                                                     \
    X(CmdDispatch)                                                                                 \
    X(CmdDraw)                                                                                     \
    X(CmdFillBuffer)                                                                               \
    X(CmdPipelineBarrier)                                                                          \
    X(CmdResetQueryPool)                                                                           \
    X(CmdSetEvent)                                                                                 \
    X(CmdUpdateBuffer)                                                                             \
    X(CmdWaitEvents)                                                                               \
    X(CreateBuffer)                                                                                \
    X(CreateEvent)                                                                                 \
    X(CreateFence)                                                                                 \
    X(DestroyBuffer)                                                                               \
    X(DestroyDevice)                                                                               \
    X(DestroyEvent)                                                                                \
    X(DestroyFence)                                                                                \
    X(DeviceWaitIdle)                                                                              \
    X(FreeMemory)                                                                                  \
    X(GetCalibratedTimestampsEXT)                                                                  \
    X(GetEventStatus)                                                                              \
    X(GetFenceStatus)                                                                              \
    X(GetSemaphoreCounterValue)                                                                    \
    X(MapMemory)                                                                                   \
    X(QueueSubmit)                                                                                 \
    X(QueueSubmit2)                                                                                \
    X(SetEvent)                                                                                    \
    X(WaitForFences)                                                                               \
    X(WaitSemaphores)

#define NEXT_CALL(name) PFN_vk##name name;

/* Compiles only if hook_NAME has the type of vkNAME. */
#define HOOK(name)                                                                                 \
    {                                                                                              \
        "vk" #name, _Generic(hook_##name, PFN_vk##name : (PFN_vkVoidFunction)hook_##name)          \
    }

enum imitation {
    MARKER,
    CHECKPOINTS,
    FAULT,
    BUDGET,
    IMITATIONS
};

/* Tables of these end with a null name. A hook also serves its name with KHR appended. */
struct hook {
    const char *name;
    PFN_vkVoidFunction function;
};

struct instance {
    VkInstance handle;
    PFN_vkGetInstanceProcAddr find;
    INSTANCE_CALLS(NEXT_CALL)
};

struct device {
    VkDevice handle;
    PFN_vkGetDeviceProcAddr find;
    DEVICE_CALLS(NEXT_CALL)
    bool enabled[IMITATIONS], fault_feature;
    _Atomic(VkQueue) queue; /* Lavapipe has one. Null until it is used. */
    VkEvent reached, released;
    VkBuffer checkpoint_buffer;
    VkDeviceMemory checkpoint_memory;
    void **last_checkpoint;
};

/* layer.c. These take any dispatchable handle. */
struct instance *instance_of(const void *handle);
struct device *device_of(const void *handle);
void *find_in_chain(const void *chain, VkStructureType type);
_Noreturn void misused(const char *how);

/* layer_properties.c */
extern const struct hook property_hooks[], query_hooks[];
enum imitation imitation_named(const char *extension); /* IMITATIONS if it is not imitated. */

/* layer_loss.c */
extern const struct hook loss_hooks[];
void prepare_loss(struct device *device);
void release_loss(struct device *device);
bool is_lost(const struct device *device);

/* layer_diagnostics.c */
extern const struct hook *const imitation_hooks[IMITATIONS];
void prepare_checkpoints(struct device *device);
void release_checkpoints(struct device *device);

#endif
