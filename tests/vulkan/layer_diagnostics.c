/* The test layer's extensions that tell where and why a device was lost. */
#include "layer.h"

#include <string.h>

static void hook_CmdWriteBufferMarker2AMD(VkCommandBuffer commands, VkPipelineStageFlags2 stage,
                                          VkBuffer buffer, VkDeviceSize offset, uint32_t marker)
{
    (void)stage;
    device_of(commands)->CmdFillBuffer(commands, buffer, offset, sizeof marker, marker);
}

static void hook_CmdWriteBufferMarkerAMD(VkCommandBuffer commands, VkPipelineStageFlagBits stage,
                                         VkBuffer buffer, VkDeviceSize offset, uint32_t marker)
{
    hook_CmdWriteBufferMarker2AMD(commands, stage, buffer, offset, marker);
}

/* Lavapipe's one type of memory is visible to the host. */
void prepare_checkpoints(struct device *device)
{
    VkBufferCreateInfo buffer = {TYPE(BUFFER_CREATE_INFO), .size = sizeof(void *),
                                 .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkMemoryAllocateInfo memory = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = 4096};
    void *mapped;
    device->CreateBuffer(device->handle, &buffer, NULL, &device->checkpoint_buffer);
    device->AllocateMemory(device->handle, &memory, NULL, &device->checkpoint_memory);
    device->BindBufferMemory(device->handle, device->checkpoint_buffer, device->checkpoint_memory,
                             0);
    device->MapMemory(device->handle, device->checkpoint_memory, 0, VK_WHOLE_SIZE, 0, &mapped);
    device->last_checkpoint = mapped;
    *device->last_checkpoint = device; /* No caller's marker, so it stands for none. */
}

void release_checkpoints(struct device *device)
{
    device->DestroyBuffer(device->handle, device->checkpoint_buffer, NULL);
    device->FreeMemory(device->handle, device->checkpoint_memory, NULL);
}

static void hook_CmdSetCheckpointNV(VkCommandBuffer commands, const void *marker)
{
    const struct device *device = device_of(commands);
    device->CmdUpdateBuffer(commands, device->checkpoint_buffer, 0, sizeof marker, &marker);
}

static void hook_GetQueueCheckpointDataNV(VkQueue queue, uint32_t *count, VkCheckpointDataNV *into)
{
    const struct device *device = device_of(queue);
    uint32_t known = is_lost(device) && *device->last_checkpoint != device ? 2 : 0;
    if (!into || *count > known)
        *count = known;
    for (uint32_t i = 0; into && i < *count; i++) {
        into[i].stage =
            i ? VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT : VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT;
        into[i].pCheckpointMarker = *device->last_checkpoint;
    }
}

/* Returns whether there was room. */
static bool give_one(void *into, uint32_t *count, const void *item, size_t size)
{
    *count = into && *count;
    if (*count)
        memcpy(into, item, size);
    return *count;
}

static VkResult hook_GetDeviceFaultInfoEXT(VkDevice handle, VkDeviceFaultCountsEXT *counts,
                                           VkDeviceFaultInfoEXT *info)
{
    static const VkDeviceFaultAddressInfoEXT address = {
        VK_DEVICE_FAULT_ADDRESS_TYPE_WRITE_INVALID_EXT, 0xdead0000, 4096};
    static const VkDeviceFaultVendorInfoEXT vendor = {"test vendor fault", 42, 43};
    static const char binary[16] = "0123456789abcdef";
    const struct device *device = device_of(handle);
    if (!device->fault_feature || !is_lost(device))
        misused("vkGetDeviceFaultInfoEXT needs the deviceFault feature and a lost device");
    if (!info) {
        counts->addressInfoCount = counts->vendorInfoCount = 1;
        counts->vendorBinarySize = sizeof binary;
        return VK_SUCCESS;
    }
    memcpy(info->description, "test fault", sizeof "test fault");
    bool whole = give_one(info->pAddressInfos, &counts->addressInfoCount, &address, sizeof address);
    whole &= give_one(info->pVendorInfos, &counts->vendorInfoCount, &vendor, sizeof vendor);
    uint32_t binaries = counts->vendorBinarySize >= sizeof binary;
    whole &= give_one(info->pVendorBinaryData, &binaries, binary, sizeof binary);
    counts->vendorBinarySize = binaries * sizeof binary;
    return whole ? VK_SUCCESS : VK_INCOMPLETE;
}

const struct hook *const imitation_hooks[IMITATIONS] = {
    [MARKER] =
        (const struct hook[]){HOOK(CmdWriteBufferMarkerAMD), HOOK(CmdWriteBufferMarker2AMD), {0}},
    [CHECKPOINTS] =
        (const struct hook[]){HOOK(CmdSetCheckpointNV), HOOK(GetQueueCheckpointDataNV), {0}},
    [FAULT] = (const struct hook[]){HOOK(GetDeviceFaultInfoEXT), {0}},
};
