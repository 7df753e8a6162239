/* The hooks in the commands that give work its structure: passes, labels, pipelines, secondaries.
 */
#include "gpu/vulkan/recording.h"

#define AROUND(name, parameters, passed, before, after)                                            \
    HOOK(void, name, parameters)                                                                   \
    {                                                                                              \
        struct recorder *recorder = recorder_of(cb);                                               \
        bool followed = recorder && recorder->script;                                              \
        if (followed)                                                                              \
            (before);                                                                              \
        (recorder ? recorder->next : &device_of(cb)->next)->name passed;                           \
        if (followed)                                                                              \
            (after);                                                                               \
    }

#define NOTHING (void)0

static struct action pass_action(enum command command, VkRect2D area)
{
    return (struct action){.command = command,
                           .argument = {(uint32_t)area.offset.x, (uint32_t)area.offset.y,
                                        area.extent.width, area.extent.height}};
}

static void begin_pass(struct recorder *recorder, enum command command,
                       const VkRenderPassBeginInfo *info, VkSubpassContents contents)
{
    struct pass_traits pass = targets_of_pass(recorder->device, info);
    pass.closed = contents != VK_SUBPASS_CONTENTS_INLINE;
    recording_before_pass(recorder, pass_action(command, info->renderArea), pass);
}

static void begin_rendering(struct recorder *recorder, const VkRenderingInfo *info)
{
    struct action action = pass_action(COMMAND_CmdBeginRendering, info->renderArea);
    action.argument[4] = info->layerCount;
    action.argument[5] = info->viewMask;
    recording_before_pass(recorder, action, targets_of_rendering(recorder->device, info));
}

static void bind_pipeline(struct recorder *recorder, VkPipelineBindPoint point, VkPipeline pipeline)
{
    recorder->script->counts[COMMAND_CmdBindPipeline]++;
    recording_bind(recorder, point, pipeline);
}

/* Shader objects take the pipeline's place. */
static void bind_shaders(struct recorder *recorder, uint32_t count,
                         const VkShaderStageFlagBits *stages)
{
    for (uint32_t i = 0; i < count; i++)
        recording_bind(recorder,
                       stages[i] == VK_SHADER_STAGE_COMPUTE_BIT ? VK_PIPELINE_BIND_POINT_COMPUTE
                                                                : VK_PIPELINE_BIND_POINT_GRAPHICS,
                       VK_NULL_HANDLE);
}

/* clang-format off */
#define CB VkCommandBuffer cb
AROUND(CmdBeginRenderPass, (CB, const VkRenderPassBeginInfo *info, VkSubpassContents contents), (cb, info, contents),
       begin_pass(recorder, COMMAND_CmdBeginRenderPass, info, contents), NOTHING)
AROUND(CmdBeginRenderPass2, (CB, const VkRenderPassBeginInfo *info, const VkSubpassBeginInfo *first), (cb, info, first),
       begin_pass(recorder, COMMAND_CmdBeginRenderPass2, info, first->contents), NOTHING)
AROUND(CmdBeginRendering, (CB, const VkRenderingInfo *info), (cb, info), begin_rendering(recorder, info), NOTHING)
AROUND(CmdNextSubpass, (CB, VkSubpassContents contents), (cb, contents),
       recording_end_draws(recorder), recording_after_subpass(recorder, COMMAND_CmdNextSubpass, contents))
AROUND(CmdNextSubpass2, (CB, const VkSubpassBeginInfo *begin, const VkSubpassEndInfo *end), (cb, begin, end),
       recording_end_draws(recorder), recording_after_subpass(recorder, COMMAND_CmdNextSubpass2, begin->contents))
AROUND(CmdEndRenderPass, (CB), (cb), recording_end_draws(recorder), recording_after_pass_end(recorder))
AROUND(CmdEndRenderPass2, (CB, const VkSubpassEndInfo *end), (cb, end),
       recording_end_draws(recorder), recording_after_pass_end(recorder))
AROUND(CmdEndRendering, (CB), (cb), recording_end_draws(recorder), recording_after_pass_end(recorder))
AROUND(CmdEndRendering2, (CB, const void *info), (cb, info), recording_end_draws(recorder), recording_after_pass_end(recorder))

AROUND(CmdBindShadersEXT, (CB, uint32_t count, const VkShaderStageFlagBits *stages, const VkShaderEXT *all), (cb, count, stages, all),
       bind_shaders(recorder, count, stages), NOTHING)
AROUND(CmdBindPipeline, (CB, VkPipelineBindPoint point, VkPipeline pipeline), (cb, point, pipeline),
       bind_pipeline(recorder, point, pipeline), NOTHING)
AROUND(CmdExecuteCommands, (CB, uint32_t count, const VkCommandBuffer *all), (cb, count, all),
       recording_before_calls(recorder, count, all), recording_after_calls(recorder))
AROUND(CmdBeginDebugUtilsLabelEXT, (CB, const VkDebugUtilsLabelEXT *label), (cb, label),
       recording_zone(cb, label->pLabelName ? label->pLabelName : ""), NOTHING)
AROUND(CmdEndDebugUtilsLabelEXT, (CB), (cb), recording_zone(cb, NULL), NOTHING)
/* clang-format on */

/* Only one such query can be active at a time, so ours give way. */
HOOK(VkResult, CreateQueryPool,
     (VkDevice handle, const VkQueryPoolCreateInfo *info, HEAP, VkQueryPool *made))
{
    struct device *device = device_of(handle);
    if (info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS)
        device->own_statistics = true;
    return device->next.CreateQueryPool(handle, info, heap, made);
}
