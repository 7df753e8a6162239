/* Places where a profiler may not add commands, and labels that do not nest in what holds them. */
#include "cases.h"

#define SECONDARIES VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS

/* With a pass, it holds a label "inner" with two draws. Without, the label has a dispatch. */
static VkCommandBuffer record_secondary(const char *name, VkCommandBufferUsageFlags usage,
                                        const struct pass *pass, uint32_t subpass)
{
    VkCommandBufferInheritanceRenderingInfo dynamic = {
        TYPE(COMMAND_BUFFER_INHERITANCE_RENDERING_INFO), .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &(VkFormat){COLOUR_FORMAT},
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkCommandBufferInheritanceInfo inherited = {TYPE(COMMAND_BUFFER_INHERITANCE_INFO),
                                                .subpass = subpass};
    if (pass) {
        usage |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
        inherited.renderPass = pass->begin.renderPass;
        inherited.pNext = inherited.renderPass ? NULL : &dynamic;
    }
    VkCommandBufferBeginInfo info = {TYPE(COMMAND_BUFFER_BEGIN_INFO), .flags = usage,
                                     .pInheritanceInfo = &inherited};
    VkCommandBuffer commands = create_commands(name, gpu.pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    CHECK(vkBeginCommandBuffer(commands, &info));
    begin_label(commands, "inner");
    if (pass)
        draw(commands, graphics_pipeline(name, pass, subpass), 2);
    else
        dispatch(commands, compute_pipeline(name));
    end_label(commands);
    return seal(commands);
}

static void execute(VkCommandBuffer commands, VkCommandBuffer secondary)
{
    vkCmdExecuteCommands(commands, 1, &secondary);
}

static void collect_image(struct image image)
{
    VkCommandBuffer commands = record("download", ONCE);
    download(commands, image, workload.readback);
    submit(seal(commands));
    collect();
}

void case_secondaries(long submissions)
{
    start();
    struct pass mixed = create_pass("mixed", workload.target, 3);
    struct pass delegated =
        create_pass("delegated", create_image("second", COLOUR_FORMAT, SIDE, 1), 1);
    struct pass dynamic = create_pass(NULL, create_image("third", COLOUR_FORMAT, SIDE, 1), 0);
    VkCommandBuffer commands = record("primary", REUSABLE);
    begin_label(commands, "outer");
    execute(commands, record_secondary("outside", REUSABLE, NULL, 0));
    VkCommandBuffer thrice = record_secondary("thrice", SIMULTANEOUS, NULL, 0);
    vkCmdExecuteCommands(commands, 2, (VkCommandBuffer[]){thrice, thrice});
    execute(commands, thrice);

    vkCmdBeginRenderPass(commands, &mixed.begin, VK_SUBPASS_CONTENTS_INLINE);
    draw(commands, graphics_pipeline("first subpass", &mixed, 0), 1);
    vkCmdNextSubpass(commands, SECONDARIES);
    execute(commands, record_secondary("middle subpass", REUSABLE, &mixed, 1));
    vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    draw(commands, graphics_pipeline("last subpass", &mixed, 2), 1);
    vkCmdEndRenderPass(commands);

    vkCmdBeginRenderPass2(commands, &delegated.begin,
                          &(VkSubpassBeginInfo){TYPE(SUBPASS_BEGIN_INFO), .contents = SECONDARIES});
    execute(commands, record_secondary("in classic", REUSABLE, &delegated, 0));
    vkCmdEndRenderPass2(commands, &(VkSubpassEndInfo){TYPE(SUBPASS_END_INFO)});

    begin_rendering(commands, &dynamic, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
    execute(commands, record_secondary("in dynamic", REUSABLE, &dynamic, 0));
    vkCmdEndRendering(commands);
    end_label(commands);
    run(seal(commands), submissions);
    collect_image(mixed.image);
    collect_image(delegated.image);
    collect_image(dynamic.image);
}

static void draw_part(VkCommandBuffer commands, const struct pass *pass, VkPipeline pipeline,
                      VkRenderingFlags flags)
{
    begin_rendering(commands, pass, flags);
    draw(commands, pipeline, 2);
    vkCmdEndRendering(commands);
}

void case_suspend(long rounds)
{
    start();
    struct pass pass = create_pass(NULL, workload.target, 0);
    VkPipeline within = graphics_pipeline("within", &pass, 0);
    VkPipeline across = graphics_pipeline("across", &pass, 0);

    VkCommandBuffer alone = record("alone", REUSABLE);
    begin_label(alone, "ends suspended");
    draw_part(alone, &pass, within, VK_RENDERING_SUSPENDING_BIT);
    end_label(alone);
    draw_part(alone, &pass, within, VK_RENDERING_RESUMING_BIT | VK_RENDERING_SUSPENDING_BIT);
    begin_label(alone, "begins suspended");
    draw_part(alone, &pass, within, VK_RENDERING_RESUMING_BIT);
    end_label(alone);
    download(alone, pass.image, workload.readback);
    run(seal(alone), rounds);
    collect();

    VkCommandBuffer first = record("suspends", REUSABLE);
    begin_label(first, "first half");
    draw_part(first, &pass, across, VK_RENDERING_SUSPENDING_BIT);
    end_label(first);
    VkCommandBuffer middle = record("state only", REUSABLE);
    begin_label(middle, "between");
    bind_graphics(middle, across, 0);
    end_label(middle);
    VkCommandBuffer last = record("resumes", REUSABLE);
    begin_label(last, "second half");
    draw_part(last, &pass, across, VK_RENDERING_RESUMING_BIT);
    end_label(last);
    download(last, pass.image, workload.readback);
    VkCommandBuffer batch[] = {seal(first), seal(middle), seal(last)};
    for (long i = 0; i < rounds; i++) {
        submit_batch(gpu.queue, VK_NULL_HANDLE, COUNT(batch), batch);
        collect();
    }
}

static void run_views(const char *name, const struct pass *pass, long submissions)
{
    VkCommandBuffer commands = record(name, REUSABLE);
    begin_pass(commands, pass);
    begin_label(commands, "eyes");
    draw(commands, graphics_pipeline(name, pass, 0), 3);
    end_label(commands);
    end_pass(commands, pass);
    download(commands, pass->image, workload.readback);
    run(seal(commands), submissions);
    collect();
}

void case_multiview(long submissions)
{
    start();
    struct image image = create_image("views", COLOUR_FORMAT, SIDE, 2);
    struct pass classic = create_pass("stereo", image, 1), dynamic = create_pass(NULL, image, 0);
    run_views("classic views", &classic, submissions);
    run_views("dynamic views", &dynamic, submissions);
}

/* One dispatch in each of four buffers, of which the first two make one batch. */
static void span_submissions(VkPipeline pipeline)
{
    VkCommandBuffer opens = record("opens", ONCE), follows = record("follows", ONCE);
    begin_label(opens, "spanning");
    begin_label(opens, "two buffers");
    dispatch(opens, pipeline);
    dispatch(follows, pipeline);
    end_label(follows);
    submit_batch(gpu.queue, VK_NULL_HANDLE, 2, (VkCommandBuffer[]){seal(opens), seal(follows)});
    submit(record_dispatch("middle", ONCE, pipeline));
    VkCommandBuffer closes = record("closes", ONCE);
    dispatch(closes, pipeline);
    end_label(closes);
    submit(seal(closes));
}

static void labelled_dispatch(VkCommandBuffer commands, const char *label, int depth,
                              VkPipeline pipeline)
{
    for (int i = 0; i < depth; i++)
        begin_label(commands, label);
    dispatch(commands, pipeline);
    for (int i = 0; i < depth; i++)
        end_label(commands);
}

void case_labels(long unused)
{
    (void)unused;
    start();
    span_submissions(compute_pipeline("spanned"));

    const char *hostile = "bad\033[31m\nname\xff\xfe";
    VkPipeline plain = compute_pipeline("plain");
    struct pass pass = create_pass("left", workload.target, 1);
    VkCommandBuffer commands = record("odd labels", ONCE);
    begin_pass(commands, &pass);
    begin_label(commands, "leaving");
    draw(commands, graphics_pipeline("solid", &pass, 0), 1);
    end_pass(commands, &pass);
    dispatch(commands, plain);
    end_label(commands);
    labelled_dispatch(commands, "deep", 300, plain);
    begin_label(commands, "empty");
    end_label(commands);
    labelled_dispatch(commands, "", 1, plain);
    labelled_dispatch(commands, hostile, 1, compute_pipeline(hostile));
    download(commands, pass.image, workload.readback);

    VkDebugUtilsLabelEXT label = {TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = "queued"};
    INSTANCE_FUNCTION(vkQueueBeginDebugUtilsLabelEXT)(gpu.queue, &label);
    submit(seal(commands));
    INSTANCE_FUNCTION(vkQueueEndDebugUtilsLabelEXT)(gpu.queue);
}

/* Each frame has a thousand labels that no other has. */
void case_numbered(long frames)
{
    start();
    VkPipeline pipeline = compute_pipeline("plain");
    struct frame frame = create_frame("numbered", gpu.pool);
    for (long i = 0; i < frames; i++) {
        labelled_dispatch(begin_frame(frame), "steady", 1, pipeline);
        for (int k = 0; k < 1000; k++) {
            char name[48];
            snprintf(name, sizeof name, "label %ld.%d", i, k);
            begin_label(frame.commands, name);
            end_label(frame.commands);
        }
        if (i == frames - 1)
            vkCmdFillBuffer(frame.commands, workload.results.handle, 0, 4, 0);
        submit_frame(frame);
    }
}
