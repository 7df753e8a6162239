/* The hooks in the commands that draw, dispatch, trace rays, copy and wait. */
#include "gpu/vulkan/recording.h"

/* `values` are its arguments as commands.h lists them. */
#define FOLLOW(name, passed, values, size)                                                         \
    if (!recorder || !recorder->script) {                                                          \
        device_of(cb)->next.name(cb, LIST passed);                                                 \
        return;                                                                                    \
    }                                                                                              \
    recording_before(                                                                              \
        recorder,                                                                                  \
        (struct action){.command = COMMAND_##name, .argument = {LIST values}, .bytes = (size)});   \
    recorder->next->name(cb, LIST passed);                                                         \
    recording_after(recorder, COMMAND_##name)

#define COPY(name, parameters, passed, values, size)                                               \
    HOOK(void, name, (VkCommandBuffer cb, LIST parameters))                                        \
    {                                                                                              \
        struct recorder *recorder = recorder_of(cb);                                               \
        FOLLOW(name, passed, values, size);                                                        \
    }

#define WORK(name, parameters, passed, values) COPY(name, parameters, passed, values, 0)

/* Nearly every draw follows another. It makes no call but the last, and so saves no register. */
#define DRAW(name, parameters, passed, values)                                                     \
    static __attribute__((noinline)) void follow_##name(VkCommandBuffer cb, LIST parameters)       \
    {                                                                                              \
        struct recorder *recorder = recorder_of(cb);                                               \
        FOLLOW(name, passed, values, 0);                                                           \
    }                                                                                              \
    static __attribute__((noinline)) void list_##name(VkCommandBuffer cb, LIST parameters)         \
    {                                                                                              \
        struct recorder *recorder = recorder_of(cb);                                               \
        if (!ZT_LIKELY_(recorder && recorder->plain_draws &&                                       \
                        recorder->script->end != recorder->script->limit)) {                       \
            follow_##name(cb, LIST passed);                                                        \
            return;                                                                                \
        }                                                                                          \
        recorder->script->counts[COMMAND_##name]++;                                                \
        *recorder->script->end++ = (struct action){                                                \
            .class = CLASS_DRAW, .command = COMMAND_##name, .argument = {LIST values}};            \
        recorder->next->name(cb, LIST passed);                                                     \
    }                                                                                              \
    HOOK(void, name, (VkCommandBuffer cb, LIST parameters))                                        \
    {                                                                                              \
        struct counter *counter = counter_of(cb);                                                  \
        if (!ZT_LIKELY_(RELAXED(counter->run) == HANDLE(cb) + COMMAND_##name)) {                   \
            list_##name(cb, LIST passed);                                                          \
            return;                                                                                \
        }                                                                                          \
        counter->repeats++;                                                                        \
        counter->next->name(cb, LIST passed);                                                      \
    }

#define BUFFER(handle) objects_name(recorder->device, VK_OBJECT_TYPE_BUFFER, HANDLE(handle))
#define IMAGE(handle) objects_name(recorder->device, VK_OBJECT_TYPE_IMAGE, HANDLE(handle))
#define WIDE(value) (uint32_t)(value), (uint32_t)((value) >> 32)

/* Over the regions of a copy, each of which is `each`. */
#define SUM(count, regions, size)                                                                  \
    __extension__({                                                                                \
        uint64_t sum = 0;                                                                          \
        for (__typeof__(&*(regions)) each = (regions); each < (regions) + (count); each++)         \
            sum += (size);                                                                         \
        sum;                                                                                       \
    })
#define TEXELS(image, layers, extent)                                                              \
    targets_bytes(recorder->device, image, &each->layers, each->extent)

typedef uint32_t u32;

/* clang-format off */
DRAW(CmdDraw, (u32 a, u32 b, u32 c, u32 d), (a, b, c, d), (a, b, c, d))
DRAW(CmdDrawIndexed, (u32 a, u32 b, u32 c, int32_t d, u32 e), (a, b, c, d, e), (a, b, c, (u32)d, e))
DRAW(CmdDrawMeshTasksEXT, (u32 x, u32 y, u32 z), (x, y, z), (x, y, z))
DRAW(CmdDrawMeshTasksNV, (u32 a, u32 b), (a, b), (a, b))
DRAW(CmdDrawMultiEXT, (u32 n, const VkMultiDrawInfoEXT *all, u32 a, u32 b, u32 stride),
     (n, all, a, b, stride), (n, a, b))
DRAW(CmdDrawMultiIndexedEXT, (u32 n, const VkMultiDrawIndexedInfoEXT *all, u32 a, u32 b, u32 stride, const int32_t *offset),
     (n, all, a, b, stride, offset), (n, a, b))
DRAW(CmdDrawIndirectByteCountEXT, (u32 a, u32 b, VkBuffer bytes, VkDeviceSize at, u32 offset, u32 stride),
     (a, b, bytes, at, offset, stride), (a, b, BUFFER(bytes), stride))

#define DRAW_INDIRECT(name) \
    DRAW(name, (VkBuffer b, VkDeviceSize at, u32 n, u32 stride), (b, at, n, stride), (BUFFER(b), WIDE(at), n, stride))
#define DRAW_INDIRECT_COUNT(name) \
    DRAW(name, (VkBuffer b, VkDeviceSize at, VkBuffer c, VkDeviceSize c_at, u32 n, u32 stride), \
         (b, at, c, c_at, n, stride), (BUFFER(b), WIDE(at), BUFFER(c), n, stride))
DRAW_INDIRECT(CmdDrawIndirect)
DRAW_INDIRECT(CmdDrawIndexedIndirect)
DRAW_INDIRECT(CmdDrawMeshTasksIndirectEXT)
DRAW_INDIRECT(CmdDrawMeshTasksIndirectNV)
DRAW_INDIRECT_COUNT(CmdDrawIndirectCount)
DRAW_INDIRECT_COUNT(CmdDrawIndexedIndirectCount)
DRAW_INDIRECT_COUNT(CmdDrawMeshTasksIndirectCountEXT)
DRAW_INDIRECT_COUNT(CmdDrawMeshTasksIndirectCountNV)

WORK(CmdDispatch, (u32 x, u32 y, u32 z), (x, y, z), (x, y, z))
WORK(CmdDispatchBase, (u32 a, u32 b, u32 c, u32 x, u32 y, u32 z), (a, b, c, x, y, z), (a, b, c, x, y, z))
WORK(CmdDispatchIndirect, (VkBuffer b, VkDeviceSize at), (b, at), (BUFFER(b), WIDE(at)))

typedef const VkStridedDeviceAddressRegionKHR *table;
typedef const VkAccelerationStructureBuildGeometryInfoKHR *builds;
WORK(CmdTraceRaysKHR, (table a, table b, table c, table d, u32 x, u32 y, u32 z), (a, b, c, d, x, y, z), (x, y, z))
WORK(CmdTraceRaysIndirectKHR, (table a, table b, table c, table d, VkDeviceAddress at), (a, b, c, d, at), (WIDE(at)))
WORK(CmdTraceRaysIndirect2KHR, (VkDeviceAddress at), (at), (WIDE(at)))
WORK(CmdBuildAccelerationStructuresKHR, (u32 n, builds all, const VkAccelerationStructureBuildRangeInfoKHR *const *ranges),
     (n, all, ranges), (n))
WORK(CmdBuildAccelerationStructuresIndirectKHR, (u32 n, builds all, const VkDeviceAddress *at, const u32 *strides, const u32 *const *most),
     (n, all, at, strides, most), (n))
WORK(CmdCopyAccelerationStructureKHR, (const VkCopyAccelerationStructureInfoKHR *i), (i), (i->mode))
WORK(CmdBuildMicromapsEXT, (u32 n, const VkMicromapBuildInfoEXT *all), (n, all), (n))
#define TABLE(t) VkBuffer t, VkDeviceSize t##_at, VkDeviceSize t##_stride
WORK(CmdTraceRaysNV, (VkBuffer a, VkDeviceSize a_at, TABLE(b), TABLE(c), TABLE(d), u32 x, u32 y, u32 z),
     (a, a_at, b, b_at, b_stride, c, c_at, c_stride, d, d_at, d_stride, x, y, z), (x, y, z))

WORK(CmdExecuteGeneratedCommandsEXT, (VkBool32 ready, const VkGeneratedCommandsInfoEXT *i), (ready, i), (ready))
WORK(CmdExecuteGeneratedCommandsNV, (VkBool32 ready, const VkGeneratedCommandsInfoNV *i), (ready, i), (ready))
WORK(CmdCuLaunchKernelNVX, (const VkCuLaunchInfoNVX *i), (i), (i->gridDimX, i->gridDimY, i->gridDimZ))
WORK(CmdCopyQueryPoolResults, (VkQueryPool pool, u32 first, u32 n, VkBuffer to, VkDeviceSize at, VkDeviceSize stride, VkFlags flags),
     (pool, first, n, to, at, stride, flags), (first, n, BUFFER(to)))

#define BETWEEN_IMAGES(type) VkImage from, VkImageLayout a, VkImage to, VkImageLayout b, u32 n, const type *all
COPY(CmdCopyBuffer, (VkBuffer from, VkBuffer to, u32 n, const VkBufferCopy *all), (from, to, n, all),
     (BUFFER(from), BUFFER(to), n), SUM(n, all, each->size))
COPY(CmdCopyImage, (BETWEEN_IMAGES(VkImageCopy)), (from, a, to, b, n, all),
     (IMAGE(from), IMAGE(to), n), SUM(n, all, TEXELS(from, srcSubresource, extent)))
COPY(CmdCopyBufferToImage, (VkBuffer from, VkImage to, VkImageLayout b, u32 n, const VkBufferImageCopy *all),
     (from, to, b, n, all), (BUFFER(from), IMAGE(to), n), SUM(n, all, TEXELS(to, imageSubresource, imageExtent)))
COPY(CmdCopyImageToBuffer, (VkImage from, VkImageLayout a, VkBuffer to, u32 n, const VkBufferImageCopy *all),
     (from, a, to, n, all), (IMAGE(from), BUFFER(to), n), SUM(n, all, TEXELS(from, imageSubresource, imageExtent)))
WORK(CmdBlitImage, (BETWEEN_IMAGES(VkImageBlit), VkFilter filter), (from, a, to, b, n, all, filter), (IMAGE(from), IMAGE(to), n))
WORK(CmdResolveImage, (BETWEEN_IMAGES(VkImageResolve)), (from, a, to, b, n, all), (IMAGE(from), IMAGE(to), n))

#define COPY2(name, from, to, size) \
    COPY(Cmd##name##2, (const Vk##name##Info2 *i), (i), (from, to, i->regionCount), SUM(i->regionCount, i->pRegions, size))
COPY2(CopyBuffer, BUFFER(i->srcBuffer), BUFFER(i->dstBuffer), each->size)
COPY2(CopyImage, IMAGE(i->srcImage), IMAGE(i->dstImage), TEXELS(i->srcImage, srcSubresource, extent))
COPY2(CopyBufferToImage, BUFFER(i->srcBuffer), IMAGE(i->dstImage), TEXELS(i->dstImage, imageSubresource, imageExtent))
COPY2(CopyImageToBuffer, IMAGE(i->srcImage), BUFFER(i->dstBuffer), TEXELS(i->srcImage, imageSubresource, imageExtent))
COPY2(BlitImage, IMAGE(i->srcImage), IMAGE(i->dstImage), 0)
COPY2(ResolveImage, IMAGE(i->srcImage), IMAGE(i->dstImage), 0)

COPY(CmdUpdateBuffer, (VkBuffer b, VkDeviceSize at, VkDeviceSize size, const void *data), (b, at, size, data),
     (BUFFER(b), WIDE(at), WIDE(size)), size)
WORK(CmdFillBuffer, (VkBuffer b, VkDeviceSize at, VkDeviceSize size, u32 data), (b, at, size, data),
     (BUFFER(b), WIDE(at), WIDE(size), data))
#define CLEAR(name, type) \
    WORK(name, (VkImage i, VkImageLayout a, const type *value, u32 n, const VkImageSubresourceRange *all), \
         (i, a, value, n, all), (IMAGE(i), n))
CLEAR(CmdClearColorImage, VkClearColorValue)
CLEAR(CmdClearDepthStencilImage, VkClearDepthStencilValue)
WORK(CmdClearAttachments, (u32 n, const VkClearAttachment *all, u32 m, const VkClearRect *rects), (n, all, m, rects), (n, m))

#define ALL_BARRIERS u32 a, const VkMemoryBarrier *as, u32 b, const VkBufferMemoryBarrier *bs, u32 c, const VkImageMemoryBarrier *cs
WORK(CmdPipelineBarrier, (VkFlags from, VkFlags to, VkFlags flags, ALL_BARRIERS), (from, to, flags, a, as, b, bs, c, cs), (a, b, c))
WORK(CmdPipelineBarrier2, (const VkDependencyInfo *i), (i),
     (i->memoryBarrierCount, i->bufferMemoryBarrierCount, i->imageMemoryBarrierCount))
WORK(CmdWaitEvents, (u32 n, const VkEvent *all, VkFlags from, VkFlags to, ALL_BARRIERS), (n, all, from, to, a, as, b, bs, c, cs), (n))
WORK(CmdWaitEvents2, (u32 n, const VkEvent *all, const VkDependencyInfo *i), (n, all, i), (n))
/* clang-format on */
