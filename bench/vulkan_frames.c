/*
 * vulkan_frames gpu-bound | draws | scene | record | submits
 *
 * For each line of input, works for a tenth of a second and prints the nanoseconds of one frame,
 * one recorded draw or one submission.
 */
#include "tests/programs/scenario.h"
#include "tests/vulkan/workload.h"

enum {
    DURATION = 100000000,
    DRAWS = 10000,
    DRAWS_A_PIPELINE = 100,
    MOST_IN_FLIGHT = 64
};

static struct frame frames[MOST_IN_FLIGHT];
static struct pass pass;
static VkPipeline compute, graphics[2];
static uint32_t rounds; /* of each pass and dispatch */
static uint32_t draw_rounds;

static void record_stages(VkCommandBuffer commands)
{
    for (char label[] = "stage 1"; label[6] <= '8'; label[6]++) {
        begin_label(commands, label);
        fill_pass(commands, &pass, graphics[0], rounds);
        end_label(commands);
        bind_compute(commands, compute, rounds);
        vkCmdDispatch(commands, 64, 1, 1);
        barrier(commands);
    }
}

static void record_draws(VkCommandBuffer commands)
{
    vkCmdBeginRenderPass(commands, &pass.begin, VK_SUBPASS_CONTENTS_INLINE);
    for (uint32_t i = 0; i < DRAWS; i++) {
        if (i % DRAWS_A_PIPELINE == 0)
            bind_pipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                          graphics[i / DRAWS_A_PIPELINE % 2], VK_NULL_HANDLE);
        push(commands, gpu.graphics, draw_rounds, i);
        vkCmdDraw(commands, 3, 1, 0, 0);
    }
    vkCmdEndRenderPass(commands);
}

static void record_dispatch(VkCommandBuffer commands)
{
    dispatch(commands, compute);
}

static double mean_frame(void (*record)(VkCommandBuffer), int in_flight)
{
    int64_t start = now(), count = 0;
    for (; now() - start < DURATION; count++) {
        record(begin_frame(frames[count % in_flight]));
        submit_frame(frames[count % in_flight]);
    }
    CHECK(vkQueueWaitIdle(gpu.queue));
    return (double)(now() - start) / (double)count;
}

static double time_gpu_bound(void)
{
    return mean_frame(record_stages, 2);
}

static double time_draws(void)
{
    return mean_frame(record_draws, 2);
}

/* The draws shade something, and each frame is waited for, so costs on both sides show. */
static double time_scene(void)
{
    draw_rounds = rounds / 200;
    return mean_frame(record_draws, 1);
}

static double time_submits(void)
{
    return mean_frame(record_dispatch, MOST_IN_FLIGHT);
}

static int compare(const void *left, const void *right)
{
    int64_t difference = *(const int64_t *)left - *(const int64_t *)right;
    return (difference > 0) - (difference < 0);
}

static double time_record(void)
{
    static int64_t times[10000];
    uint32_t count = 0;
    for (int64_t start = now(); now() - start < DURATION && count < COUNT(times); count++) {
        VkCommandBuffer commands =
            begin_commands(frames[0].commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        vkCmdBeginRenderPass(commands, &pass.begin, VK_SUBPASS_CONTENTS_INLINE);
        bind_graphics(commands, graphics[0], 0);
        int64_t before = now();
        for (int i = 0; i < DRAWS; i++)
            vkCmdDraw(commands, 3, 1, 0, 0);
        times[count] = now() - before;
        vkCmdEndRenderPass(commands);
        CHECK(vkEndCommandBuffer(commands));
    }
    qsort(times, count, sizeof *times, compare);
    int64_t median = times[count / 2];
    return (double)median / DRAWS;
}

static void prepare(void)
{
    open_instance(VK_API_VERSION_1_1, true);
    open_device((VkDeviceCreateInfo){0});
    create_workload();
    rounds = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 100 : 20000;
    pass = create_pass("pass", workload.target, 1);
    compute = compute_pipeline("compute");
    graphics[0] = graphics_pipeline("even", &pass, 0);
    graphics[1] = graphics_pipeline("odd", &pass, 0);
    for (int i = 0; i < MOST_IN_FLIGHT; i++)
        frames[i] = create_frame("frame", gpu.pool);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        double (*measure)(void);
    } modes[] = {{"gpu-bound", time_gpu_bound},
                 {"draws", time_draws},
                 {"scene", time_scene},
                 {"record", time_record},
                 {"submits", time_submits}};
    for (uint32_t i = 0; argc > 1 && i < COUNT(modes); i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            prepare();
            for (char line[16]; fgets(line, sizeof line, stdin); fflush(stdout))
                printf("%.1f\n", modes[i].measure());
            close_gpu();
            return 0;
        }
    }
    return 2;
}
