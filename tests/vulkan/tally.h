/* Counts commands as they are executed, by taking over their names. */
#ifndef TESTS_VULKAN_TALLY_H
#define TESTS_VULKAN_TALLY_H

#include <vulkan/vulkan.h>

/* Any other image has four bytes a texel. */
extern VkImage bc1_image;

/* Prints the JSON members "commands", "submissions", "bytes_copied" and "bytes_filled". */
void print_tally(void);

VkCommandBuffer tally(VkCommandBuffer commands, const char *name);
VkCommandBuffer tally_begin(VkCommandBuffer commands);

#define TALLY(name, commands, ...) name(tally(commands, #name), __VA_ARGS__)
#define vkBeginCommandBuffer(commands, info) vkBeginCommandBuffer(tally_begin(commands), info)
#define vkCmdBeginRendering(...) TALLY(vkCmdBeginRendering, __VA_ARGS__)
#define vkCmdBeginRenderPass(...) TALLY(vkCmdBeginRenderPass, __VA_ARGS__)
#define vkCmdBeginRenderPass2(...) TALLY(vkCmdBeginRenderPass2, __VA_ARGS__)
#define vkCmdBindPipeline(...) TALLY(vkCmdBindPipeline, __VA_ARGS__)
#define vkCmdBlitImage(...) TALLY(vkCmdBlitImage, __VA_ARGS__)
#define vkCmdClearColorImage(...) TALLY(vkCmdClearColorImage, __VA_ARGS__)
#define vkCmdDispatch(...) TALLY(vkCmdDispatch, __VA_ARGS__)
#define vkCmdDispatchIndirect(...) TALLY(vkCmdDispatchIndirect, __VA_ARGS__)
#define vkCmdDraw(...) TALLY(vkCmdDraw, __VA_ARGS__)
#define vkCmdDrawIndexed(...) TALLY(vkCmdDrawIndexed, __VA_ARGS__)
#define vkCmdDrawIndirect(...) TALLY(vkCmdDrawIndirect, __VA_ARGS__)
#define vkCmdPipelineBarrier(...) TALLY(vkCmdPipelineBarrier, __VA_ARGS__)
#define vkCmdPipelineBarrier2(...) TALLY(vkCmdPipelineBarrier2, __VA_ARGS__)
#define vkCmdNextSubpass(...) TALLY(vkCmdNextSubpass, __VA_ARGS__)
#define vkCmdTraceRaysKHR(...) TALLY(vkCmdTraceRaysKHR, __VA_ARGS__)
#define vkCmdWaitEvents(...) TALLY(vkCmdWaitEvents, __VA_ARGS__)

/* What these add depends on their arguments. */
#define X(name) extern __typeof__(name) tally_##name;
X(vkCmdCopyBuffer)
X(vkCmdCopyBufferToImage)
X(vkCmdCopyImage)
X(vkCmdCopyImageToBuffer)
X(vkCmdExecuteCommands)
X(vkCmdFillBuffer)
X(vkCmdUpdateBuffer)
X(vkQueueSubmit)
X(vkQueueSubmit2)
#undef X
#define vkCmdCopyBuffer(...) tally_vkCmdCopyBuffer(__VA_ARGS__)
#define vkCmdCopyBufferToImage(...) tally_vkCmdCopyBufferToImage(__VA_ARGS__)
#define vkCmdCopyImage(...) tally_vkCmdCopyImage(__VA_ARGS__)
#define vkCmdCopyImageToBuffer(...) tally_vkCmdCopyImageToBuffer(__VA_ARGS__)
#define vkCmdExecuteCommands(...) tally_vkCmdExecuteCommands(__VA_ARGS__)
#define vkCmdFillBuffer(...) tally_vkCmdFillBuffer(__VA_ARGS__)
#define vkCmdUpdateBuffer(...) tally_vkCmdUpdateBuffer(__VA_ARGS__)
#define vkQueueSubmit(...) tally_vkQueueSubmit(__VA_ARGS__)
#define vkQueueSubmit2(...) tally_vkQueueSubmit2(__VA_ARGS__)

#endif
