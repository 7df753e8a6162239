/* A library for a script to call, as it would a framework. */
#include "tests/vulkan/workload.h"

void start(void);
void step(void);

static struct frame frame;
static VkPipeline pipeline;

void start(void)
{
    open_instance(VK_API_VERSION_1_1, false);
    open_device((VkDeviceCreateInfo){0});
    create_workload();
    create_buffer("weights", 64 << 20, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, ON_DEVICE);
    pipeline = compute_pipeline("work");
    frame = create_frame("step", gpu.pool);
}

void step(void)
{
    dispatch(begin_frame(frame), pipeline);
    submit_frame(frame);
    await_frame(frame);
}
