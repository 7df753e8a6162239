/* Every kind of command, in ordinary frames and on a transfer queue. */
#include "cases.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL

struct arguments {
    VkDrawIndirectCommand draw;
    VkDispatchIndirectCommand dispatch;
    uint32_t indices[3];
};

static struct buffer staging;
static struct image spare, compressed;

/* Whatever is copied through these ends in the second half of the readback buffer. */
static void create_copied(void)
{
    staging = create_buffer("staging", workload.readback.size / 2, 0, ON_DEVICE);
    spare = create_image("spare", COLOUR_FORMAT, SIDE, 1);
    VkFormatProperties format;
    vkGetPhysicalDeviceFormatProperties(gpu.physical, VK_FORMAT_BC1_RGB_UNORM_BLOCK, &format);
    if (format.optimalTilingFeatures & VK_FORMAT_FEATURE_TRANSFER_DST_BIT)
        compressed = create_image("compressed", VK_FORMAT_BC1_RGB_UNORM_BLOCK, SIDE, 1);
    bc1_image = compressed.handle;
}

static void upload(VkCommandBuffer commands, struct image image)
{
    VkBufferImageCopy region = whole_image(image);
    discard(commands, image);
    vkCmdCopyBufferToImage(commands, staging.handle, image.handle, GENERAL, 1, &region);
}

static void record_copies(VkCommandBuffer commands, uint32_t frame)
{
    begin_label(commands, "copies");
    vkCmdFillBuffer(commands, staging.handle, 0, staging.size, 0x12345678 + frame);
    barrier(commands);
    vkCmdUpdateBuffer(commands, staging.handle, 0, sizeof frame, &frame);
    barrier(commands);
    if (compressed.handle) {
        upload(commands, compressed);
        download(commands, compressed, staging);
    }
    upload(commands, spare);
    barrier(commands);
    discard(commands, workload.target);
    VkBufferImageCopy whole = whole_image(spare);
    VkImageCopy region = {.srcSubresource = whole.imageSubresource,
                          .dstSubresource = whole.imageSubresource,
                          .extent = whole.imageExtent};
    vkCmdCopyImage(commands, spare.handle, GENERAL, workload.target.handle, GENERAL, 1, &region);
    download(commands, workload.target, staging);
    vkCmdCopyBuffer(commands, staging.handle, workload.readback.handle, 1,
                    &(VkBufferCopy){0, staging.size, staging.size});
    barrier(commands);
    end_label(commands);
}

static void barrier2(VkCommandBuffer commands)
{
    VkMemoryBarrier2 memory = {
        TYPE(MEMORY_BARRIER_2), .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
        .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
        .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT};
    VkDependencyInfo info = {TYPE(DEPENDENCY_INFO), .memoryBarrierCount = 1,
                             .pMemoryBarriers = &memory};
    vkCmdPipelineBarrier2(commands, &info);
}

/* Clears the spare image, then shrinks the target into a corner of it. */
static void record_thumbnail(VkCommandBuffer commands)
{
    VkImageSubresourceRange all = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    VkImageSubresourceLayers layer = whole_image(spare).imageSubresource;
    VkImageBlit region = {layer, {{0}, {SIDE, SIDE, 1}}, layer, {{0}, {SIDE / 2, SIDE / 2, 1}}};
    discard(commands, spare);
    vkCmdClearColorImage(commands, spare.handle, GENERAL, &(VkClearColorValue){0}, 1, &all);
    barrier2(commands);
    vkCmdBlitImage(commands, workload.target.handle, GENERAL, spare.handle, GENERAL, 1, &region,
                   VK_FILTER_NEAREST);
    barrier2(commands);
}

static void submit_frame2(struct frame frame)
{
    VkCommandBufferSubmitInfo buffer = {TYPE(COMMAND_BUFFER_SUBMIT_INFO),
                                        .commandBuffer = seal(frame.commands)};
    VkSubmitInfo2 info = {TYPE(SUBMIT_INFO_2), .commandBufferInfoCount = 1,
                          .pCommandBufferInfos = &buffer};
    CHECK(vkQueueSubmit2(gpu.queue, 1, &info, frame.done));
}

void case_basic(long frames)
{
    start();
    create_copied();
    struct pass classic = create_pass("classic pass", workload.target, 1);
    struct pass dynamic = create_pass(NULL, workload.target, 0);
    VkPipeline solid = graphics_pipeline("solid", &classic, 0);
    VkPipeline overlay = graphics_pipeline("overlay", &dynamic, 0);
    VkPipeline direct = compute_pipeline("direct"), indirect = compute_pipeline("indirect");
    struct buffer arguments = create_buffer(
        "arguments", sizeof(struct arguments),
        VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT, ON_HOST);
    *(struct arguments *)arguments.mapped = (struct arguments){{3, 1, 0, 0}, {2, 1, 1}, {0, 1, 2}};
    struct frame frame = create_frame("basic", gpu.pool);
    for (long i = 0; i < frames; i++) {
        VkCommandBuffer commands = begin_frame(frame);
        begin_label(commands, "frame");
        begin_label(commands, "compute");
        dispatch(commands, direct);
        dispatch(commands, direct);
        bind_compute(commands, indirect, 10);
        vkCmdDispatchIndirect(commands, arguments.handle, offsetof(struct arguments, dispatch));
        end_label(commands);

        begin_label(commands, "classic");
        draw_pass(commands, &classic, solid, 3);
        end_label(commands);

        begin_label(commands, "dynamic");
        begin_rendering(commands, &dynamic, 0);
        draw(commands, overlay, 2);
        vkCmdDrawIndirect(commands, arguments.handle, offsetof(struct arguments, draw), 1, 0);
        vkCmdBindIndexBuffer(commands, arguments.handle, offsetof(struct arguments, indices),
                             VK_INDEX_TYPE_UINT32);
        vkCmdDrawIndexed(commands, 3, 1, 0, 0, 0);
        vkCmdEndRendering(commands);
        end_label(commands);

        download(commands, workload.target, workload.readback);
        record_thumbnail(commands);
        record_copies(commands, (uint32_t)i);
        end_label(commands);
        (i % 2 ? submit_frame2 : submit_frame)(frame);
        await_frame(frame);
        collect();
    }
}

void case_transfer(long submissions)
{
    open_instance(VK_API_VERSION_1_1, true);
    uint32_t family =
        find_family(VK_QUEUE_TRANSFER_BIT, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
    if (family != NO_FAMILY)
        gpu.family = family;
    start_with((VkDeviceCreateInfo){0});
    create_copied();
    struct frame frame = create_frame("transfer", gpu.pool);
    for (long i = 0; i < submissions; i++) {
        record_copies(begin_frame(frame), (uint32_t)i);
        submit_frame(frame);
    }
}

/* Not valid. It shows that synchronisation validation is there and awake. */
void case_hazard(long unused)
{
    (void)unused;
    start();
    VkCommandBuffer commands = record("hazard", ONCE);
    for (uint32_t word = 0; word < 2; word++)
        vkCmdFillBuffer(commands, workload.results.handle, 0, sizeof word, word);
    seal(commands);
}
