/* When work is submitted, how much of it is in flight, and what holds it up. */
#include "cases.h"
#include "poison.h"

void case_simultaneous(long submissions)
{
    start();
    VkSemaphore gate = create_gate();
    VkCommandBuffer commands = record("simultaneous", SIMULTANEOUS);
    begin_label(commands, "shared");
    dispatch(commands, compute_pipeline("repeated"));
    end_label(commands);
    seal(commands);
    for (long i = 0; i < submissions; i++) {
        submit_batch(gpu.queue, gate, 1, &commands);
        if (gpu.second_queue)
            submit_batch(gpu.second_queue, gate, 1, &commands);
    }
    submit_batch(gpu.queue, gate, 2, (VkCommandBuffer[]){commands, commands});
    open_gate(gate);
}

/* For about that long, on a GPU. */
static VkCommandBuffer dispatch_slowly(VkCommandBuffer commands, long seconds)
{
    bind_compute(commands, compute_pipeline("slow"), (uint32_t)seconds * 130000000);
    vkCmdDispatch(commands, 1, 1, 1);
    barrier(commands);
    return commands;
}

void case_slow(long seconds)
{
    start();
    VkCommandBuffer commands = record("long", ONCE);
    dispatch(commands, compute_pipeline("before"));
    dispatch(dispatch_slowly(commands, seconds), compute_pipeline("after"));
    submit(seal(commands));
}

/* A GPU's driver takes only so much work, and then blocks until there is room. Behind a gate there
 * never would be, so a GPU is held up by a dispatch that ends by itself. */
static void submit_held_up(VkCommandBuffer commands, long times, bool gated)
{
    VkSemaphore gate = gated || gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU
                           ? create_gate()
                           : VK_NULL_HANDLE;
    struct frame slow = create_frame("long", gpu.pool);
    if (!gate) {
        dispatch_slowly(begin_frame(slow), 1);
        submit_frame(slow);
    }
    long accepted = 0;
    for (long i = 0; i < times; i++) {
        submit_batch(gpu.queue, gate, 1, &commands);
        accepted += gate || vkGetFenceStatus(gpu.device, slow.done) == VK_NOT_READY;
    }
    report_number("accepted", accepted);
    usleep(300000);
    if (gate)
        open_gate(gate);
}

void case_flood(long dispatches)
{
    start();
    create_gate(); /* for all that the layer knows, the work will wait behind it */
    VkCommandBuffer commands = record("flood", ONCE);
    bind_compute(commands, empty_pipeline("tiny"), 0);
    for (long i = 0; i < dispatches; i++)
        vkCmdDispatch(commands, 1, 1, 1);
    vkCmdFillBuffer(commands, workload.results.handle, 0, workload.results.size,
                    (uint32_t)dispatches);
    barrier(commands);
    submit_held_up(seal(commands), 1, false);
}

void case_backlog(long submissions)
{
    start();
    VkCommandBuffer commands = record_dispatch("backlog", SIMULTANEOUS, compute_pipeline("queued"));
    submit_held_up(commands, submissions, submissions <= 300);
}

void case_obey(long unused)
{
    (void)unused;
    start();
    struct pass pass = create_pass("early pass", workload.target, 1);
    VkCommandBuffer commands = record("obey", REUSABLE);
    begin_label(commands, "early");
    draw_pass(commands, &pass, graphics_pipeline("solid", &pass, 0), 1);
    dispatch(commands, compute_pipeline("ordered"));
    end_label(commands);
    seal(commands);
    for (long times; (times = next_order()) >= 0;)
        run(commands, times);
}

void case_stall(long milliseconds)
{
    start();
    VkEvent event;
    CHECK(vkCreateEvent(gpu.device, &(VkEventCreateInfo){TYPE(EVENT_CREATE_INFO)}, NULL, &event));
    KEEP(EVENT, event, NULL);
    VkCommandBuffer behind = record_dispatch("behind", ONCE, compute_pipeline("behind"));
    VkCommandBuffer commands = record("stalled", ONCE);
    begin_label(commands, "outer");
    dispatch(commands, compute_pipeline("before"));
    vkCmdWaitEvents(commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT,
                    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, NULL, 0, NULL, 0, NULL);
    dispatch(commands, compute_pipeline("after"));
    end_label(commands);
    run(record_dispatch("finished", ONCE, compute_pipeline("finished")), 1);
    submit(seal(commands));
    submit(behind);
    usleep(milliseconds * 1000);
    CHECK(vkSetEvent(gpu.device, event));
}

static void poison_dispatches(VkCommandBuffer commands)
{
    dispatch(commands, compute_pipeline("before"));
    bind_compute(commands, compute_pipeline("culprit"), 10);
    vkCmdDispatch(commands, POISON, 1, 1);
    barrier(commands);
    dispatch(commands, compute_pipeline("after"));
}

static void poison_draws(VkCommandBuffer commands)
{
    struct pass pass = create_pass("lit", workload.target, 1);
    begin_pass(commands, &pass);
    draw(commands, graphics_pipeline("before", &pass, 0), 1);
    bind_graphics(commands, graphics_pipeline("culprit", &pass, 0), 0);
    vkCmdDraw(commands, 3, 1, 0, POISON);
    draw(commands, graphics_pipeline("after", &pass, 0), 1);
    end_pass(commands, &pass);
}

void case_crash(long in_pass)
{
    start();
    VkPipeline good = compute_pipeline("good");
    struct frame frame = create_frame("good", gpu.pool);
    for (int i = 0; i < 5; i++) {
        begin_label(begin_frame(frame), "frame");
        dispatch(frame.commands, good);
        end_label(frame.commands);
        submit_frame(frame);
    }
    await_frame(frame);
    VkCommandBuffer commands = record("poisoned", ONCE);
    begin_label(commands, "frame");
    begin_label(commands, "lighting");
    (in_pass ? poison_draws : poison_dispatches)(commands);
    end_label(commands);
    end_label(commands);
    seal(commands);

    /* The gate keeps the device alive until the last submission has been accepted. */
    VkSemaphore gate = create_gate();
    submit_batch(gpu.queue, gate, 1, &commands);
    dispatch(begin_frame(frame), compute_pipeline("behind"));
    submit_frame(frame);
    open_gate(gate);
    if (vkWaitForFences(gpu.device, 1, &frame.done, VK_TRUE, UINT64_MAX) == VK_ERROR_DEVICE_LOST) {
        say("lost");
        _exit(3);
    }
}

static void tiny_frames(long count, bool sleepy)
{
    start();
    VkPipeline tiny = compute_pipeline("tiny");
    struct frame frames[] = {create_frame("even", gpu.pool), create_frame("odd", gpu.pool)};
    for (long i = 0; i < count; i++) {
        dispatch(begin_frame(frames[i % 2]), tiny);
        submit_frame(frames[i % 2]);
        if (sleepy)
            usleep(10000);
        else
            await_frame(frames[i % 2]);
    }
}

void case_sync_bound(long frames)
{
    tiny_frames(frames, false);
}

void case_input_bound(long frames)
{
    tiny_frames(frames, true);
}
