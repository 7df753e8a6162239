/* Command buffers, frames in flight, and commands that every program records. */
#include "helper.h"

VkCommandPool create_pool(void)
{
    VkCommandPoolCreateInfo info = {TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = gpu.family,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandPool pool;
    CHECK(vkCreateCommandPool(gpu.device, &info, NULL, &pool));
    return pool;
}

VkCommandBuffer create_commands(const char *name, VkCommandPool pool, VkCommandBufferLevel level)
{
    VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool,
                                        .level = level, .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(gpu.device, &info, &commands));
    name_object(VK_OBJECT_TYPE_COMMAND_BUFFER, commands, name);
    return commands;
}

VkCommandBuffer begin_commands(VkCommandBuffer commands, VkCommandBufferUsageFlags usage)
{
    VkCommandBufferBeginInfo info = {TYPE(COMMAND_BUFFER_BEGIN_INFO), .flags = usage};
    CHECK(vkBeginCommandBuffer(commands, &info));
    return commands;
}

struct frame create_frame(const char *name, VkCommandPool pool)
{
    struct frame frame = {.commands = create_commands(name, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY)};
    VkFenceCreateInfo info = {TYPE(FENCE_CREATE_INFO), .flags = VK_FENCE_CREATE_SIGNALED_BIT};
    CHECK(vkCreateFence(gpu.device, &info, NULL, &frame.done));
    KEEP(FENCE, frame.done, NULL);
    return frame;
}

void await_frame(struct frame frame)
{
    CHECK(vkWaitForFences(gpu.device, 1, &frame.done, VK_TRUE, UINT64_MAX));
}

VkCommandBuffer begin_frame(struct frame frame)
{
    await_frame(frame);
    CHECK(vkResetFences(gpu.device, 1, &frame.done));
    return begin_commands(frame.commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
}

void submit_frame(struct frame frame)
{
    CHECK(vkEndCommandBuffer(frame.commands));
    VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                         .pCommandBuffers = &frame.commands};
    CHECK(vkQueueSubmit(gpu.queue, 1, &info, frame.done));
}

void begin_label(VkCommandBuffer commands, const char *name)
{
    VkDebugUtilsLabelEXT label = {TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = name};
    if (gpu.begin_label)
        gpu.begin_label(commands, &label);
}

void end_label(VkCommandBuffer commands)
{
    if (gpu.end_label)
        gpu.end_label(commands);
}

void bind_pipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline,
                   VkDescriptorSet set)
{
    struct layout layout = point == VK_PIPELINE_BIND_POINT_GRAPHICS ? gpu.graphics : gpu.compute;
    vkCmdBindPipeline(commands, point, pipeline);
    if (set)
        vkCmdBindDescriptorSets(commands, point, layout.handle, 0, 1, &set, 0, NULL);
}

void push(VkCommandBuffer commands, struct layout layout, uint32_t first, uint32_t second)
{
    uint32_t words[] = {first, second};
    vkCmdPushConstants(commands, layout.handle, layout.stages, 0, sizeof words, words);
}

void barrier(VkCommandBuffer commands)
{
    VkMemoryBarrier memory = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                              .dstAccessMask =
                                  VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &memory, 0, NULL, 0, NULL);
}

VkBufferImageCopy whole_image(struct image image)
{
    return (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, image.layers},
                               .imageExtent = {image.side, image.side, 1}};
}

void download(VkCommandBuffer commands, struct image image, struct buffer buffer)
{
    VkBufferImageCopy region = whole_image(image);
    barrier(commands);
    vkCmdCopyImageToBuffer(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, buffer.handle, 1,
                           &region);
    barrier(commands);
}
