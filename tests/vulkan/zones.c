/* An engine with zones of its own, and no debug utils. Each order draws that many frames. */
#include <zonetop/vulkan.h>

#include "tests/programs/scenario.h"
#include "workload.h"

static void record_shadows(VkCommandBuffer commands, const struct pass *pass, VkPipeline pipeline)
{
    ZT_VK_ZONE(commands, "shadows");
    vkCmdBeginRenderPass(commands, &pass->begin, VK_SUBPASS_CONTENTS_INLINE);
    for (int i = 0; i < 3; i++) {
        ZT_VK_ZONE(commands, "cascade");
        draw(commands, pipeline, 2);
    }
    vkCmdEndRenderPass(commands);
}

int main(void)
{
    open_instance(VK_API_VERSION_1_1, false);
    open_device((VkDeviceCreateInfo){0});
    create_workload();
    struct pass pass = create_pass("pass", workload.target, 1);
    VkPipeline solid = graphics_pipeline("solid", &pass, 0), blur = compute_pipeline("blur");
    struct frame frame = create_frame("frame", gpu.pool);
    for (long frames; (frames = next_order()) >= 0; await_frame(frame)) {
        while (frames--) {
            ZT_ZONE("render");
            ZT_VK_BEGIN(begin_frame(frame), "world");
            record_shadows(frame.commands, &pass, solid);
            barrier(frame.commands);
            dispatch(frame.commands, blur);
            ZT_VK_END(frame.commands);
            submit_frame(frame);
        }
    }
    close_gpu();
    return 0;
}
