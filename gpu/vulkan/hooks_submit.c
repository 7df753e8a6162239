/* The hooks in the two calls that submit work. Each batch gains our joints, and is followed by one
 * of our own that moves the queue's semaphore on. */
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

static void prepare_batch(struct call *call, struct batch *batch, bool waits, bool protected)
{
    batch->submission->waits = waits;
    batch->count = submission_prepare(batch->submission,
                                      !protected && policy_setting(SETTING_GPU) != GPU_OFF &&
                                          !renderdoc_capturing(),
                                      batch->buffers);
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

/* With one device, every mask is 1. */
static void widen_group(struct call *call, VkSubmitInfo *info)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO;
    uint32_t *masks = scratch_take(&call->scratch, info->commandBufferCount, sizeof *masks);
    VkDeviceGroupSubmitInfo *group = masks ? chain_edit(&call->scratch, &info->pNext, type) : NULL;
    for (uint32_t i = 0; group && i < info->commandBufferCount; i++)
        masks[i] = 1;
    if (group) {
        group->commandBufferCount = info->commandBufferCount;
        group->pCommandBufferDeviceMasks = masks;
    }
}

HOOK(VkResult, QueueSubmit,
     (VkQueue handle, uint32_t count, const VkSubmitInfo *given, VkFence fence))
{
    struct queue *queue = queue_of(handle);
    if (!queue)
        return device_of(handle)->next.QueueSubmit(handle, count, given, fence);
    struct call call;
    begin_call(&call, queue);
    VkSubmitInfo *infos = scratch_take(&call.scratch, 2 * (size_t)count, sizeof *infos);
    VkTimelineSemaphoreSubmitInfo *values = scratch_take(&call.scratch, count, sizeof *values);
    uint32_t made = 0;
    for (uint32_t i = 0; infos && values && i < count; i++) {
        VkSubmitInfo *info = &infos[made++];
        *info = given[i];
        struct batch batch;
        if (!begin_batch(&call, &batch, info->commandBufferCount))
            continue;
        for (uint32_t k = 0; k < info->commandBufferCount; k++)
            batch.submission->runs[k].handle = info->pCommandBuffers[k];
        const VkProtectedSubmitInfo *secret =
            chain_find(info->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
        prepare_batch(&call, &batch, info->waitSemaphoreCount, secret && secret->protectedSubmit);
        info->commandBufferCount = batch.count;
        info->pCommandBuffers = batch.buffers;
        if (batch.count != given[i].commandBufferCount &&
            chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO))
            widen_group(&call, info);
        if (!batch.submission->progress)
            continue;
        values[i] = (VkTimelineSemaphoreSubmitInfo){
            .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
            .signalSemaphoreValueCount = 1,
            .pSignalSemaphoreValues = &batch.submission->progress};
        infos[made++] = (VkSubmitInfo){.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                       .pNext = &values[i],
                                       .signalSemaphoreCount = 1,
                                       .pSignalSemaphores = &queue->progress};
    }
    enter_driver(&call);
    return end_call(
        &call, fence,
        queue->device->next.QueueSubmit(handle, made ? made : count, made ? infos : given, fence));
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

HOOK(VkResult, QueueSubmit2,
     (VkQueue handle, uint32_t count, const VkSubmitInfo2 *given, VkFence fence))
{
    struct queue *queue = queue_of(handle);
    if (!queue)
        return device_of(handle)->next.QueueSubmit2(handle, count, given, fence);
    struct call call;
    begin_call(&call, queue);
    VkSubmitInfo2 *infos = scratch_take(&call.scratch, 2 * (size_t)count, sizeof *infos);
    VkSemaphoreSubmitInfo *signals = scratch_take(&call.scratch, count, sizeof *signals);
    uint32_t made = 0;
    for (uint32_t i = 0; infos && signals && i < count; i++) {
        VkSubmitInfo2 *info = &infos[made++];
        *info = given[i];
        struct batch batch;
        VkCommandBufferSubmitInfo *all =
            scratch_take(&call.scratch, 2 * (size_t)info->commandBufferInfoCount + 1, sizeof *all);
        if (!all || !begin_batch(&call, &batch, info->commandBufferInfoCount))
            continue;
        for (uint32_t k = 0; k < info->commandBufferInfoCount; k++)
            batch.submission->runs[k].handle = info->pCommandBufferInfos[k].commandBuffer;
        prepare_batch(&call, &batch, info->waitSemaphoreInfoCount,
                      info->flags & VK_SUBMIT_PROTECTED_BIT);
        rewrite_buffers(&batch, info, all);
        if (!batch.submission->progress)
            continue;
        signals[i] = (VkSemaphoreSubmitInfo){.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                                             .semaphore = queue->progress,
                                             .value = batch.submission->progress,
                                             .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
        infos[made++] = (VkSubmitInfo2){.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                                        .signalSemaphoreInfoCount = 1,
                                        .pSignalSemaphoreInfos = &signals[i]};
    }
    enter_driver(&call);
    return end_call(
        &call, fence,
        queue->device->next.QueueSubmit2(handle, made ? made : count, made ? infos : given, fence));
}
