#include "workload.h"

#include "shaders/empty.comp.h"
#include "shaders/work.comp.h"
#include "shaders/work.frag.h"
#include "shaders/work.vert.h"

struct workload workload;

void create_workload(void)
{
    workload.results = create_buffer("results", sizeof(uint32_t[64]),
                                     VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, ON_DEVICE | ON_HOST);
    workload.readback = create_buffer("readback", sizeof(uint32_t[2][SIDE][SIDE]), 0, ON_HOST);
    workload.target = create_image("target", COLOUR_FORMAT, SIDE, 1);
    workload.set = create_set(workload.results, workload.target);
}

VkPipeline compute_pipeline(const char *name)
{
    return create_compute(name, SHADER(work_comp));
}

VkPipeline empty_pipeline(const char *name)
{
    return create_compute(name, SHADER(empty_comp));
}

VkPipeline graphics_pipeline(const char *name, const struct pass *pass, uint32_t subpass)
{
    return create_graphics(name, pass, subpass, SHADER(work_vert), SHADER(work_frag));
}

void bind_compute(VkCommandBuffer commands, VkPipeline pipeline, uint32_t rounds)
{
    bind_pipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline, workload.set);
    push(commands, gpu.compute, rounds, 0);
}

void bind_graphics(VkCommandBuffer commands, VkPipeline pipeline, uint32_t rounds)
{
    bind_pipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline, VK_NULL_HANDLE);
    push(commands, gpu.graphics, rounds, 0);
}

void dispatch(VkCommandBuffer commands, VkPipeline pipeline)
{
    bind_compute(commands, pipeline, 10);
    vkCmdDispatch(commands, 1, 1, 1);
    barrier(commands);
}

void draw(VkCommandBuffer commands, VkPipeline pipeline, uint32_t count)
{
    bind_pipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline, VK_NULL_HANDLE);
    for (uint32_t i = 0; i < count; i++) {
        push(commands, gpu.graphics, 0, i);
        vkCmdDraw(commands, 3, 1, 0, 0);
    }
}

void fill_pass(VkCommandBuffer commands, const struct pass *pass, VkPipeline pipeline,
               uint32_t rounds)
{
    vkCmdBeginRenderPass(commands, &pass->begin, VK_SUBPASS_CONTENTS_INLINE);
    bind_graphics(commands, pipeline, rounds);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(commands);
}
