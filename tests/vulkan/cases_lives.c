/* How devices and command buffers are made, shared between threads and thrown away. */
#include "cases.h"

static long resident_kibibytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file))
        abort();
    fclose(file);
    return strtol(line + strcspn(line, " "), NULL, 10) * getpagesize() / 1024;
}

static VkCommandBuffer allocate_wasted(VkCommandPool pool)
{
    return create_commands("wasted", pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
}

static VkCommandBuffer waste(VkCommandBuffer commands, VkPipeline pipeline)
{
    bind_compute(begin_commands(commands, ONCE), pipeline, 0);
    for (int i = 0; i < 100; i++)
        vkCmdDispatch(commands, 1, 1, 1);
    return seal(commands);
}

void case_unsubmitted(long buffers)
{
    start();
    VkPipeline never = empty_pipeline("never");
    VkCommandBuffer lasting = allocate_wasted(gpu.pool);
    long early = 0;
    for (long i = 0; i < buffers; i++) {
        if (i == buffers / 10)
            early = resident_kibibytes();
        if (i % 4 == 0) {
            CHECK(vkResetCommandBuffer(waste(lasting, never), 0));
        } else if (i % 4 == 1) {
            VkCommandBuffer commands = waste(allocate_wasted(gpu.pool), never);
            vkFreeCommandBuffers(gpu.device, gpu.pool, 1, &commands);
        } else if (i % 4 == 2) {
            waste(lasting, never);
            CHECK(vkResetCommandPool(gpu.device, gpu.pool, 0));
        } else {
            VkCommandPool pool = create_pool();
            waste(allocate_wasted(pool), never);
            vkDestroyCommandPool(gpu.device, pool, NULL);
        }
    }
    report_number("rss_growth_kib", resident_kibibytes() - early);
    run(record_dispatch("real", ONCE, compute_pipeline("real")), 1);
}

struct worker {
    pthread_t thread;
    struct frame frame;
    VkPipeline pipeline;
    long submissions;
};

static void *work(void *argument)
{
    static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
    const struct worker *worker = argument;
    for (long i = 0; i < worker->submissions; i++) {
        VkCommandBuffer commands = begin_frame(worker->frame);
        begin_label(commands, "worker");
        dispatch(commands, worker->pipeline);
        end_label(commands);
        pthread_mutex_lock(&queue_lock);
        submit_frame(worker->frame);
        pthread_mutex_unlock(&queue_lock);
    }
    return NULL;
}

void case_threads(long submissions)
{
    start();
    VkPipeline pipeline = compute_pipeline("threaded");
    struct worker workers[4];
    for (uint32_t i = 0; i < COUNT(workers); i++) {
        VkCommandPool pool = create_pool();
        KEEP(COMMAND_POOL, pool, NULL);
        workers[i] = (struct worker){.frame = create_frame("worker", pool),
                                     .pipeline = pipeline,
                                     .submissions = submissions};
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    for (uint32_t i = 0; i < COUNT(workers); i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < 2; i++) {
        finish();
        start();
        submit(record_dispatch("reborn", ONCE, compute_pipeline("reborn")));
    }
}

static VkCommandBuffer record_plain(void)
{
    struct pass pass = create_pass("plain pass", workload.target, 1);
    VkCommandBuffer commands = record("plain", REUSABLE);
    draw_pass(commands, &pass, graphics_pipeline("solid", &pass, 0), 3);
    dispatch(commands, compute_pipeline("plain"));
    return seal(commands);
}

void case_old(long submissions)
{
    VkPhysicalDeviceFeatures wanted = {.robustBufferAccess = VK_TRUE};
    open_instance(VK_API_VERSION_1_0, false);
    start_with((VkDeviceCreateInfo){.pEnabledFeatures = &wanted});
    run(record_plain(), submissions);
}

void case_features(long submissions)
{
    /* Read-only, so a layer that edits the chain in place crashes. */
    static const VkPhysicalDeviceFeatures2 last = {TYPE(PHYSICAL_DEVICE_FEATURES_2)};
    static const VkPhysicalDeviceVulkan12Features first = {
        TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = (void *)&last};
    static const uint32_t mask = 1;
    static const VkDeviceGroupSubmitInfo group = {TYPE(DEVICE_GROUP_SUBMIT_INFO),
                                                  .commandBufferCount = 1,
                                                  .pCommandBufferDeviceMasks = &mask};
    open_instance(VK_API_VERSION_1_2, true);
    start_with((VkDeviceCreateInfo){.pNext = &first});
    VkCommandBuffer commands = record_plain();
    VkSubmitInfo info = {TYPE(SUBMIT_INFO), .pNext = &group, .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
    for (long i = 0; i < submissions; i++) {
        CHECK(vkQueueSubmit(gpu.queue, 1, &info, VK_NULL_HANDLE));
        collect();
    }
}

static void *work_and_leave(void *unused)
{
    start();
    finish();
    start();
    run(record_dispatch("last", REUSABLE, compute_pipeline("left")), 5);
    return unused;
}

/* Exits with a device open, which the main thread or another has made after closing one. */
void case_abandon(long on_another_thread)
{
    pthread_t thread;
    if (!on_another_thread)
        work_and_leave(NULL);
    else if (pthread_create(&thread, NULL, work_and_leave, NULL) == 0)
        pthread_join(thread, NULL);
    printf("left");
    exit(0);
}
