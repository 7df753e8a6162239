#include "gpu/vulkan/marks.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_CHUNKS 256

/* The rest is for the copies of submissions in flight. */
#define RECORDING_LIMIT (CHUNK_LIMIT / 5 * 2)

/* Marks use up the room in NVIDIA's queues, and a submission that does not fit blocks. A timeline
 * semaphore lets the same thread hold the queue up, and then the device is lost. So there, buffers
 * together have only this many chunks past the first of each. */
#define NVIDIA 0x10de
#define FURTHER_LIMIT 640

#define STATISTIC(name) VK_QUERY_PIPELINE_STATISTIC_##name##_BIT
#define STATISTICS                                                                                 \
    (STATISTIC(INPUT_ASSEMBLY_VERTICES) | STATISTIC(INPUT_ASSEMBLY_PRIMITIVES) |                   \
     STATISTIC(VERTEX_SHADER_INVOCATIONS) | STATISTIC(CLIPPING_INVOCATIONS) |                      \
     STATISTIC(CLIPPING_PRIMITIVES) | STATISTIC(FRAGMENT_SHADER_INVOCATIONS) |                     \
     STATISTIC(TESSELLATION_EVALUATION_SHADER_INVOCATIONS) |                                       \
     STATISTIC(COMPUTE_SHADER_INVOCATIONS))

const char *const statistics_names[STATISTICS_COUNT] = {
    "vertices",         "primitives",           "vertex invocations",       "primitives to clip",
    "primitives drawn", "fragment invocations", "tessellation invocations", "compute invocations"};

struct block {
    struct block *next;
    uint32_t number;
    VkQueryPool times;
    VkQueryPool statistics; /* made when first needed */
    VkBuffer buffer;
    VkDeviceMemory memory;
    struct chunk chunks[BLOCK_CHUNKS];
};

static void destroy_block(const struct device *device, struct block *block)
{
    device->next.DestroyQueryPool(device->handle, block->times, NULL);
    device->next.DestroyQueryPool(device->handle, block->statistics, NULL);
    device->next.DestroyBuffer(device->handle, block->buffer, NULL);
    device->next.FreeMemory(device->handle, block->memory, NULL);
    free(block);
}

void marks_destroy(struct device *device)
{
    for (struct block *block; (block = device->blocks); destroy_block(device, block))
        device->blocks = block->next;
}

/* The host's own memory, which outlasts the device's loss; cached if there is such. */
static uint32_t choose_memory(const struct device *device, uint32_t allowed)
{
    const VkFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t best = UINT32_MAX;
    int best_merit = -1;
    for (uint32_t i = 0; i < device->memory.memoryTypeCount; i++) {
        VkFlags flags = device->memory.memoryTypes[i].propertyFlags;
        int merit = 2 * !(flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) +
                    !!(flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
        if (allowed >> i & 1 && (flags & needed) == needed && merit > best_merit &&
            flags < VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT) {
            best = i;
            best_merit = merit;
        }
    }
    return best;
}

static VkQueryPool make_pool(const struct device *device, VkQueryType type, uint32_t count)
{
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = type,
                                  .queryCount = count,
                                  .pipelineStatistics =
                                      type == VK_QUERY_TYPE_PIPELINE_STATISTICS ? STATISTICS : 0};
    VkQueryPool pool;
    return device->next.CreateQueryPool(device->handle, &info, NULL, &pool) ? VK_NULL_HANDLE : pool;
}

static struct page *make_pages(const struct device *device, struct block *block)
{
    uint32_t families[FAMILY_LIMIT];
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = BLOCK_CHUNKS * sizeof(struct page),
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                               .pQueueFamilyIndices = families};
    for (uint32_t i = 0; i < FAMILY_LIMIT; i++)
        if (device->families[i].queues && device->families[i].resets)
            families[info.queueFamilyIndexCount++] = i;
    if (info.queueFamilyIndexCount > 1)
        info.sharingMode = VK_SHARING_MODE_CONCURRENT;
    VkBuffer buffer;
    if (device->next.CreateBuffer(device->handle, &info, NULL, &buffer))
        return NULL;
    VkMemoryRequirements needs;
    device->next.GetBufferMemoryRequirements(device->handle, block->buffer = buffer, &needs);
    VkMemoryAllocateInfo wanted = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   .allocationSize = needs.size,
                                   .memoryTypeIndex = choose_memory(device, needs.memoryTypeBits)};
    VkDeviceMemory memory;
    void *pages;
    if (wanted.memoryTypeIndex == UINT32_MAX ||
        device->next.AllocateMemory(device->handle, &wanted, NULL, &memory) ||
        device->next.BindBufferMemory(device->handle, buffer, block->memory = memory, 0) ||
        device->next.MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &pages))
        return NULL;
    return pages;
}

static void add_block(struct device *device)
{
    struct block *block = calloc(1, sizeof *block);
    if (!block)
        return;
    block->times = make_pool(device, VK_QUERY_TYPE_TIMESTAMP, BLOCK_CHUNKS * CHUNK_MARKS);
    struct page *pages = block->times ? make_pages(device, block) : NULL;
    if (!pages) {
        destroy_block(device, block);
        return;
    }
    block->number = device->blocks ? device->blocks->number + 1 : 0;
    block->next = device->blocks;
    device->blocks = block;
    for (uint32_t i = BLOCK_CHUNKS; i--;) {
        block->chunks[i] = (struct chunk){
            .next = device->spare_chunks, .block = block, .page = &pages[i], .index = i};
        device->spare_chunks = &block->chunks[i];
    }
}

static bool make_room(struct marks *marks, uint32_t more)
{
    if (marks->count + more <= marks->room)
        return true;
    uint32_t room = 2 * (marks->count + more);
    void *chunks = reallocarray(marks->chunks, room, sizeof(struct chunk *));
    if (chunks)
        *marks = (struct marks){chunks, marks->count, room};
    return chunks;
}

bool marks_add_chunk(struct device *device, struct marks *marks, bool recording)
{
    if (!make_room(marks, 1))
        return false;
    pthread_mutex_lock(&device->lock);
    bool further =
        recording && marks->count && device->own_timelines && device->properties.vendorID == NVIDIA;
    bool allowed = device->chunks_taken < (recording ? RECORDING_LIMIT : CHUNK_LIMIT) &&
                   (!further || device->further_chunks < FURTHER_LIMIT);
    if (allowed && !device->spare_chunks)
        add_block(device);
    struct chunk *chunk = allowed ? device->spare_chunks : NULL;
    if (chunk) {
        device->spare_chunks = chunk->next;
        device->chunks_taken++;
        device->further_chunks += chunk->further = further;
    }
    pthread_mutex_unlock(&device->lock);
    if (!chunk)
        return false;
    chunk->owner = marks;
    chunk->used = chunk->statistics = 0;
    memset((void *)chunk->page, 0, sizeof(struct page));
    marks->chunks[marks->count++] = chunk;
    return true;
}

uint32_t marks_add(struct device *device, struct marks *marks, bool recording)
{
    const struct chunk *last = marks->count ? marks->chunks[marks->count - 1] : NULL;
    bool room = last && last->owner == marks && !last->statistics && last->used < CHUNK_MARKS;
    if (!room && !marks_add_chunk(device, marks, recording))
        return NO_MARK;
    return (marks->count - 1) * CHUNK_MARKS + marks->chunks[marks->count - 1]->used++;
}

bool marks_borrow(struct marks *marks, const struct marks *from)
{
    if (!make_room(marks, from->count))
        return false;
    for (uint32_t i = 0; i < from->count; i++)
        marks->chunks[marks->count++] = from->chunks[i];
    return true;
}

void marks_release(struct device *device, struct marks *marks)
{
    if (marks->count) {
        pthread_mutex_lock(&device->lock);
        while (marks->count) {
            struct chunk *chunk = marks->chunks[--marks->count];
            if (chunk->owner != marks)
                continue;
            chunk->next = device->spare_chunks;
            device->spare_chunks = chunk;
            device->chunks_taken--;
            device->further_chunks -= chunk->further;
        }
        pthread_mutex_unlock(&device->lock);
    }
    free(marks->chunks);
    *marks = (struct marks){0};
}

static VkQueryPool pool_of(const struct chunk *chunk)
{
    return chunk->statistics ? chunk->block->statistics : chunk->block->times;
}

static uint32_t first_query(const struct chunk *chunk)
{
    return chunk->index * (chunk->statistics ? 1 : CHUNK_MARKS);
}

static VkDeviceSize offset_of(const struct chunk *chunk, const volatile void *place)
{
    return (VkDeviceSize)((const volatile char *)place -
                          (const volatile char *)chunk->block->chunks->page);
}

void marks_write_time(const struct device *device, VkCommandBuffer buffer,
                      const struct marks *marks, uint32_t mark)
{
    const struct chunk *chunk = marks->chunks[mark / CHUNK_MARKS];
    device->next.CmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool_of(chunk),
                                   first_query(chunk) + mark % CHUNK_MARKS);
}

/* A barrier on our own memory alone. A wider one could hide a race of the program's. */
static void order(const struct device *device, VkCommandBuffer buffer, const struct block *block,
                  VkPipelineStageFlags to)
{
    VkBufferMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT |
                         (to & VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_WRITE_BIT : 0),
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .buffer = block->buffer,
        .size = VK_WHOLE_SIZE};
    device->next.CmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_TRANSFER_BIT, to, 0, 0, NULL, 1,
                                    &barrier, 0, NULL);
}

void marks_publish(const struct device *device, VkCommandBuffer buffer, const struct marks *one,
                   const struct marks *other)
{
    bool done[CHUNK_LIMIT / BLOCK_CHUNKS] = {0};
    for (uint32_t i = 0; i < one->count + other->count; i++) {
        const struct block *block =
            (i < one->count ? one->chunks[i] : other->chunks[i - one->count])->block;
        if (!done[block->number])
            order(device, buffer, block,
                  VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT);
        done[block->number] = true;
    }
}

bool marks_write_crumb(const struct device *device, VkCommandBuffer buffer,
                       const struct marks *marks, uint32_t mark, bool in_pass)
{
    const struct chunk *chunk = marks->chunks[mark / CHUNK_MARKS];
    volatile uint32_t *begun = &chunk->page->begun[mark % CHUNK_MARKS];
    VkDeviceSize finished = offset_of(chunk, begun + CHUNK_MARKS);
    if (device->has.markers) {
        device->next.CmdWriteBufferMarkerAMD(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                             chunk->block->buffer, finished, 1);
        device->next.CmdWriteBufferMarkerAMD(buffer, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                             chunk->block->buffer, offset_of(chunk, begun), 1);
    } else if (device->has.checkpoints) {
        device->next.CmdSetCheckpointNV(buffer, (const void *)begun);
    } else if (!in_pass) { /* the low half of the mark's time, which is as good as never 0 */
        device->next.CmdCopyQueryPoolResults(
            buffer, pool_of(chunk), first_query(chunk) + mark % CHUNK_MARKS, 1,
            chunk->block->buffer, finished, sizeof(uint32_t), VK_QUERY_RESULT_WAIT_BIT);
        order(device, buffer, chunk->block, VK_PIPELINE_STAGE_HOST_BIT);
    }
    return device->has.markers || device->has.checkpoints || !in_pass;
}

void marks_read_checkpoints(const struct queue *queue)
{
    VkCheckpointDataNV all[8];
    uint32_t count = queue->device->has.checkpoints ? COUNT(all) : 0;
    for (uint32_t i = 0; i < count; i++)
        all[i] = (VkCheckpointDataNV){.sType = VK_STRUCTURE_TYPE_CHECKPOINT_DATA_NV};
    if (count)
        queue->device->next.GetQueueCheckpointDataNV(queue->handle, &count, all);
    for (const struct block *block = queue->device->blocks; block; block = block->next) {
        for (uint32_t i = 0; i < count; i++) { /* the program may have checkpoints of its own */
            volatile uint32_t *begun = all[i].pCheckpointMarker;
            if ((uintptr_t)begun - (uintptr_t)block->chunks->page <
                BLOCK_CHUNKS * sizeof(struct page))
                begun[all[i].stage == VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT ? CHUNK_MARKS : 0] = 1;
        }
    }
}

uint32_t marks_begin_statistics(struct device *device, VkCommandBuffer buffer, struct marks *marks)
{
    if (!marks_add_chunk(device, marks, true))
        return NO_MARK;
    struct chunk *chunk = marks->chunks[marks->count - 1];
    pthread_mutex_lock(&device->lock);
    if (!chunk->block->statistics)
        chunk->block->statistics =
            make_pool(device, VK_QUERY_TYPE_PIPELINE_STATISTICS, BLOCK_CHUNKS);
    chunk->used = chunk->statistics = chunk->block->statistics;
    pthread_mutex_unlock(&device->lock);
    if (!chunk->statistics)
        return NO_MARK;
    device->next.CmdBeginQuery(buffer, pool_of(chunk), first_query(chunk), 0);
    return (marks->count - 1) * CHUNK_MARKS;
}

void marks_end_statistics(const struct device *device, VkCommandBuffer buffer,
                          const struct marks *marks, uint32_t mark)
{
    const struct chunk *chunk = marks->chunks[mark / CHUNK_MARKS];
    device->next.CmdEndQuery(buffer, pool_of(chunk), first_query(chunk));
}

void marks_reset(const struct device *device, VkCommandBuffer buffer, const struct marks *marks,
                 bool crumbs)
{
    crumbs &= marks->count && !device->has.checkpoints;
    if (crumbs)
        marks_publish(device, buffer, marks, &(struct marks){0});
    for (uint32_t i = 0; i < marks->count; i++) {
        const struct chunk *chunk = marks->chunks[i];
        if (chunk->used && buffer)
            device->next.CmdResetQueryPool(buffer, pool_of(chunk), first_query(chunk), chunk->used);
        else if (chunk->used)
            device->next.ResetQueryPool(device->handle, pool_of(chunk), first_query(chunk),
                                        chunk->used);
        if (crumbs && !chunk->statistics)
            device->next.CmdFillBuffer(buffer, chunk->block->buffer,
                                       offset_of(chunk, chunk->page->begun),
                                       sizeof(struct page) - offsetof(struct page, begun), 0);
    }
    if (crumbs)
        marks_publish(device, buffer, marks, &(struct marks){0});
}

void marks_copy(const struct device *device, VkCommandBuffer buffer, const struct marks *marks,
                struct chunk *const *to)
{
    for (uint32_t i = 0; i < marks->count; i++) {
        const struct chunk *chunk = marks->chunks[i];
        size_t stride = (chunk->statistics ? STATISTICS_COUNT : 1) * sizeof(uint64_t);
        if (chunk->used && buffer)
            device->next.CmdCopyQueryPoolResults(buffer, pool_of(chunk), first_query(chunk),
                                                 chunk->used, to[i]->block->buffer,
                                                 offset_of(to[i], to[i]->page), stride,
                                                 VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        else if (chunk->used)
            device->next.GetQueryPoolResults(device->handle, pool_of(chunk), first_query(chunk),
                                             chunk->used, sizeof to[i]->page->results,
                                             (void *)to[i]->page->results, stride,
                                             VK_QUERY_RESULT_64_BIT);
    }
}
