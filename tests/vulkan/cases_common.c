/* Ways to record and submit that several cases share. */
#include "cases.h"

VkCommandBuffer record(const char *name, VkCommandBufferUsageFlags usage)
{
    return begin_commands(create_commands(name, gpu.pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY), usage);
}

VkCommandBuffer seal(VkCommandBuffer commands)
{
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

VkCommandBuffer record_dispatch(const char *name, VkCommandBufferUsageFlags usage,
                                VkPipeline pipeline)
{
    VkCommandBuffer commands = record(name, usage);
    dispatch(commands, pipeline);
    return seal(commands);
}

VkSemaphore create_gate(void)
{
    VkSemaphoreTypeCreateInfo type = {TYPE(SEMAPHORE_TYPE_CREATE_INFO),
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo info = {TYPE(SEMAPHORE_CREATE_INFO), .pNext = &type};
    VkSemaphore gate;
    CHECK(vkCreateSemaphore(gpu.device, &info, NULL, &gate));
    KEEP(SEMAPHORE, gate, "gate");
    return gate;
}

void open_gate(VkSemaphore gate)
{
    VkSemaphoreSignalInfo info = {TYPE(SEMAPHORE_SIGNAL_INFO), .semaphore = gate, .value = 1};
    CHECK(vkSignalSemaphore(gpu.device, &info));
}

void submit_batch(VkQueue queue, VkSemaphore gate, uint32_t count, const VkCommandBuffer *buffers)
{
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkTimelineSemaphoreSubmitInfo values = {TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
                                            .waitSemaphoreValueCount = 1,
                                            .pWaitSemaphoreValues = &(uint64_t){1}};
    VkSubmitInfo info = {TYPE(SUBMIT_INFO),
                         .pNext = gate ? &values : NULL,
                         .waitSemaphoreCount = gate ? 1 : 0,
                         .pWaitSemaphores = &gate,
                         .pWaitDstStageMask = &stages,
                         .commandBufferCount = count,
                         .pCommandBuffers = buffers};
    CHECK(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
}

void submit(VkCommandBuffer commands)
{
    submit_batch(gpu.queue, VK_NULL_HANDLE, 1, &commands);
}

void run(VkCommandBuffer commands, long times)
{
    for (long i = 0; i < times; i++) {
        submit(commands);
        CHECK(vkQueueWaitIdle(gpu.queue));
    }
}

void discard(VkCommandBuffer commands, struct image image)
{
    VkImageMemoryBarrier change = {
        TYPE(IMAGE_MEMORY_BARRIER),
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image.handle,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, image.layers}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &change);
}

void begin_rendering(VkCommandBuffer commands, const struct pass *pass, VkRenderingFlags flags)
{
    VkRenderingAttachmentInfo colour = {
        TYPE(RENDERING_ATTACHMENT_INFO),         .imageView = pass->image.view,
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,  .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .storeOp = VK_ATTACHMENT_STORE_OP_STORE, .clearValue = *pass->begin.pClearValues};
    VkRenderingInfo info = {TYPE(RENDERING_INFO),
                            .flags = flags,
                            .renderArea = pass->begin.renderArea,
                            .layerCount = 1,
                            .viewMask = pass->view_mask,
                            .colorAttachmentCount = 1,
                            .pColorAttachments = &colour};
    if (!(flags & VK_RENDERING_RESUMING_BIT))
        discard(commands, pass->image);
    vkCmdBeginRendering(commands, &info);
}

void begin_pass(VkCommandBuffer commands, const struct pass *pass)
{
    if (pass->begin.renderPass)
        vkCmdBeginRenderPass(commands, &pass->begin, VK_SUBPASS_CONTENTS_INLINE);
    else
        begin_rendering(commands, pass, 0);
}

void end_pass(VkCommandBuffer commands, const struct pass *pass)
{
    (pass->begin.renderPass ? vkCmdEndRenderPass : vkCmdEndRendering)(commands);
}

void draw_pass(VkCommandBuffer commands, const struct pass *pass, VkPipeline pipeline,
               uint32_t count)
{
    begin_pass(commands, pass);
    draw(commands, pipeline, count);
    end_pass(commands, pass);
    download(commands, pass->image, workload.readback);
}
