/* The hooks in the two calls that submit work. Each batch gains our joints, and moves the queue's
 * semaphore on. A batch of our own for that would cost as much as one of the program's. */
#include <string.h>

#include "gpu/vulkan/collector.h"
#include "gpu/vulkan/renderdoc.h"
#include "gpu/vulkan/submission.h"
#include "gpu/vulkan/waits.h"

struct call {
    struct queue *queue;
    struct scratch *scratch;
    struct submission *first;
    struct submission **last;
    uint32_t count;
    uint64_t progress; /* of the queue, before */
    int64_t began;
    int64_t prepared;
    zt_zone zone;
};

static void begin_call(struct call *call, struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    *call = (struct call){
        .queue = queue, .last = &call->first, .progress = queue->submitted, .began = clock_now()};
    queue->submitting = call->began;
}

/* A batch on its way through. */
struct batch {
    struct submission *submission;
    VkCommandBuffer *buffers;
    uint32_t count;
};

/* False if it is to go through as it is. */
static bool begin_batch(struct call *call, struct batch *batch, uint32_t count)
{
    batch->buffers =
        count ? scratch_take(&call->scratch, 2 * (size_t)count + 1, sizeof(VkCommandBuffer)) : NULL;
    batch->submission = batch->buffers ? submission_new(call->queue, count) : NULL;
    return batch->submission;
}

static bool may_follow(const struct call *call)
{
    return call->queue->progress && policy_setting(SETTING_GPU) != GPU_OFF &&
           !renderdoc_capturing();
}

static void prepare_batch(struct call *call, struct batch *batch, bool waits, bool followed)
{
    batch->submission->waits = waits;
    batch->count = submission_prepare(batch->submission, followed, batch->buffers);
    *call->last = batch->submission;
    call->last = &batch->submission->next;
    call->count++;
}

static void enter_driver(struct call *call)
{
    call->prepared = clock_now();
    call->zone = CPU_ZONE("vkQueueSubmit");
}

static VkResult end_call(struct call *call, VkFence fence, VkResult result)
{
    struct queue *queue = call->queue;
    backend->end(call->zone);
    if (result)
        queue->submitted = call->progress;
    for (struct submission *submission; (submission = call->first);) {
        call->first = submission->next;
        submission->next = NULL;
        if (result)
            submission_free(submission);
        else
            submission_enter(submission, (call->prepared - call->began) / call->count);
    }
    queue->submitting = 0;
    uint64_t calls = ++queue->calls;
    pthread_mutex_unlock(&queue->lock);
    if (!(calls & (calls - 1)))
        collector_prepare_for_exit();
    scratch_free(call->scratch);
    if (fence && !result)
        waits_expect(queue, fence);
    if (!result)
        frames_end(queue->device, fence ? BOUNDARY_FENCE : BOUNDARY_SUBMIT);
    return collector_check(queue->device, result);
}

/* A copy with room for one more; NULL if there is no memory. With no original, it is zeros. */
static void *lengthen(struct call *call, const void *all, size_t count, size_t size)
{
    void *copy = scratch_take(&call->scratch, count + 1, size);
    return copy && all ? memcpy(copy, all, count * size) : copy;
}

/* The batch's own copy of its timeline values, with room for one more; NULL if there can be none.
 */
static VkTimelineSemaphoreSubmitInfo *open_values(struct call *call, VkSubmitInfo *info)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO;
    bool given = chain_find(info->pNext, type);
    VkTimelineSemaphoreSubmitInfo *own =
        given ? chain_edit(&call->scratch, &info->pNext, type, sizeof *own)
              : scratch_take(&call->scratch, 1, sizeof *own);
    if (own && !given) {
        *own = (VkTimelineSemaphoreSubmitInfo){.sType = type, .pNext = info->pNext};
        info->pNext = own;
    }
    uint32_t count = info->signalSemaphoreCount;
    const uint64_t *values =
        own ? lengthen(call,
                       own->signalSemaphoreValueCount == count ? own->pSignalSemaphoreValues : NULL,
                       count, sizeof *values)
            : NULL;
    const VkSemaphore *semaphores =
        lengthen(call, info->pSignalSemaphores, count, sizeof(VkSemaphore));
    if (!values || !semaphores)
        return NULL;
    own->signalSemaphoreValueCount = count;
    own->pSignalSemaphoreValues = values;
    info->pSignalSemaphores = semaphores;
    return own;
}

/* With one device, every mask is 1 and every index 0. */
static void fit_group(struct call *call, VkSubmitInfo *info)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO;
    const VkDeviceGroupSubmitInfo *given = chain_find(info->pNext, type);
    if (!given || (given->commandBufferCount == info->commandBufferCount &&
                   given->signalSemaphoreCount == info->signalSemaphoreCount))
        return;
    uint32_t *masks =
        scratch_take(&call->scratch, (size_t)info->commandBufferCount + info->signalSemaphoreCount,
                     sizeof *masks);
    VkDeviceGroupSubmitInfo *group =
        masks ? chain_edit(&call->scratch, &info->pNext, type, sizeof *group) : NULL;
    if (!group)
        return;
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        masks[i] = 1;
    group->commandBufferCount = info->commandBufferCount;
    group->pCommandBufferDeviceMasks = masks;
    group->signalSemaphoreCount = info->signalSemaphoreCount;
    group->pSignalSemaphoreDeviceIndices = masks + info->commandBufferCount;
}

static void amend(struct call *call, VkSubmitInfo *info)
{
    struct batch batch;
    if (!begin_batch(call, &batch, info->commandBufferCount))
        return;
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        batch.submission->runs[i].handle = info->pCommandBuffers[i];
    const VkProtectedSubmitInfo *secret =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    VkTimelineSemaphoreSubmitInfo *values =
        may_follow(call) && !(secret && secret->protectedSubmit) ? open_values(call, info) : NULL;
    prepare_batch(call, &batch, info->waitSemaphoreCount, values);
    info->commandBufferCount = batch.count;
    info->pCommandBuffers = batch.buffers;
    if (values && batch.submission->progress) {
        ((uint64_t *)values->pSignalSemaphoreValues)[values->signalSemaphoreValueCount++] =
            batch.submission->progress;
        ((VkSemaphore *)info->pSignalSemaphores)[info->signalSemaphoreCount++] =
            call->queue->progress;
    }
    fit_group(call, info);
}

static void rewrite_buffers(const struct batch *batch, VkSubmitInfo2 *info,
                            VkCommandBufferSubmitInfo *all)
{
    uint32_t theirs = 0;
    for (uint32_t i = 0; i < batch->count; i++)
        all[i] =
            theirs < info->commandBufferInfoCount &&
                    info->pCommandBufferInfos[theirs].commandBuffer == batch->buffers[i]
                ? info->pCommandBufferInfos[theirs++]
                : (VkCommandBufferSubmitInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                              .commandBuffer = batch->buffers[i]};
    info->commandBufferInfoCount = batch->count;
    info->pCommandBufferInfos = all;
}

static void amend2(struct call *call, VkSubmitInfo2 *info)
{
    struct batch batch;
    VkCommandBufferSubmitInfo *all =
        scratch_take(&call->scratch, 2 * (size_t)info->commandBufferInfoCount + 1, sizeof *all);
    VkSemaphoreSubmitInfo *signals = lengthen(call, info->pSignalSemaphoreInfos,
                                              info->signalSemaphoreInfoCount, sizeof *signals);
    if (!all || !signals || !begin_batch(call, &batch, info->commandBufferInfoCount))
        return;
    for (uint32_t i = 0; i < info->commandBufferInfoCount; i++)
        batch.submission->runs[i].handle = info->pCommandBufferInfos[i].commandBuffer;
    prepare_batch(call, &batch, info->waitSemaphoreInfoCount,
                  may_follow(call) && !(info->flags & VK_SUBMIT_PROTECTED_BIT));
    rewrite_buffers(&batch, info, all);
    info->pSignalSemaphoreInfos = signals;
    if (batch.submission->progress)
        signals[info->signalSemaphoreInfoCount++] =
            (VkSemaphoreSubmitInfo){.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                                    .semaphore = call->queue->progress,
                                    .value = batch.submission->progress,
                                    .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
}

#define SUBMIT(name, Info, amend_one)                                                              \
    HOOK(VkResult, name, (VkQueue handle, uint32_t count, const Info *given, VkFence fence))       \
    {                                                                                              \
        struct queue *queue = queue_of(handle);                                                    \
        if (!queue)                                                                                \
            return device_of(handle)->next.name(handle, count, given, fence);                      \
        struct call call;                                                                          \
        begin_call(&call, queue);                                                                  \
        __typeof__(Info) *infos = lengthen(&call, given, count, sizeof *given);                    \
        for (uint32_t i = 0; infos && i < count; i++)                                              \
            amend_one(&call, &infos[i]);                                                           \
        enter_driver(&call);                                                                       \
        return end_call(&call, fence,                                                              \
                        queue->device->next.name(handle, count, infos ? infos : given, fence));    \
    }

SUBMIT(QueueSubmit, VkSubmitInfo, amend)
SUBMIT(QueueSubmit2, VkSubmitInfo2, amend2)
