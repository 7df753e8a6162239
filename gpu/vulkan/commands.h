/* The table of the commands that are counted and listed. Others pass the layer by. */
#ifndef GPU_VULKAN_COMMANDS_H
#define GPU_VULKAN_COMMANDS_H

#include "transport/events.h"

#define INDIRECT "@buffer #offset drawCount stride"
#define INDIRECT_COUNT "@buffer #offset @countBuffer maxDrawCount stride"
#define GROUPS "groupCountX groupCountY groupCountZ"
#define REGIONS "@source @destination regionCount"
#define BARRIERS "memoryBarriers bufferBarriers imageBarriers"
#define AREA "-x -y width height"

/* X(name, class, its arguments as in transport/arguments.h) */
#define COMMANDS(X)                                                                                \
    X(CmdDraw, DRAW, "vertexCount instanceCount firstVertex firstInstance")                        \
    X(CmdDrawIndexed, DRAW, "indexCount instanceCount firstIndex -vertexOffset firstInstance")     \
    X(CmdDrawIndirect, DRAW, INDIRECT)                                                             \
    X(CmdDrawIndexedIndirect, DRAW, INDIRECT)                                                      \
    X(CmdDrawIndirectCount, DRAW, INDIRECT_COUNT)                                                  \
    X(CmdDrawIndexedIndirectCount, DRAW, INDIRECT_COUNT)                                           \
    X(CmdDrawIndirectByteCountEXT, DRAW,                                                           \
      "instanceCount firstInstance @counterBuffer vertexStride")                                   \
    X(CmdDrawMultiEXT, DRAW, "drawCount instanceCount firstInstance")                              \
    X(CmdDrawMultiIndexedEXT, DRAW, "drawCount instanceCount firstInstance")                       \
    X(CmdDrawMeshTasksEXT, DRAW, GROUPS)                                                           \
    X(CmdDrawMeshTasksIndirectEXT, DRAW, INDIRECT)                                                 \
    X(CmdDrawMeshTasksIndirectCountEXT, DRAW, INDIRECT_COUNT)                                      \
    X(CmdDrawMeshTasksNV, DRAW, "taskCount firstTask")                                             \
    X(CmdDrawMeshTasksIndirectNV, DRAW, INDIRECT)                                                  \
    X(CmdDrawMeshTasksIndirectCountNV, DRAW, INDIRECT_COUNT)                                       \
    X(CmdDispatch, DISPATCH, GROUPS)                                                               \
    X(CmdDispatchBase, DISPATCH, "baseGroupX baseGroupY baseGroupZ " GROUPS)                       \
    X(CmdDispatchIndirect, DISPATCH, "@buffer #offset")                                            \
    X(CmdTraceRaysKHR, RAYS, "width height depth")                                                 \
    X(CmdTraceRaysNV, RAYS, "width height depth")                                                  \
    X(CmdTraceRaysIndirectKHR, RAYS, "#indirectDeviceAddress")                                     \
    X(CmdTraceRaysIndirect2KHR, RAYS, "#indirectDeviceAddress")                                    \
    X(CmdBuildMicromapsEXT, RAYS, "infoCount")                                                     \
    X(CmdBuildAccelerationStructuresKHR, RAYS, "infoCount")                                        \
    X(CmdBuildAccelerationStructuresIndirectKHR, RAYS, "infoCount")                                \
    X(CmdCopyAccelerationStructureKHR, COPY, "mode")                                               \
    X(CmdCopyBuffer, COPY, REGIONS)                                                                \
    X(CmdCopyBuffer2, COPY, REGIONS)                                                               \
    X(CmdCopyImage, COPY, REGIONS)                                                                 \
    X(CmdCopyImage2, COPY, REGIONS)                                                                \
    X(CmdCopyBufferToImage, COPY, REGIONS)                                                         \
    X(CmdCopyBufferToImage2, COPY, REGIONS)                                                        \
    X(CmdCopyImageToBuffer, COPY, REGIONS)                                                         \
    X(CmdCopyImageToBuffer2, COPY, REGIONS)                                                        \
    X(CmdBlitImage, COPY, REGIONS)                                                                 \
    X(CmdBlitImage2, COPY, REGIONS)                                                                \
    X(CmdResolveImage, COPY, REGIONS)                                                              \
    X(CmdResolveImage2, COPY, REGIONS)                                                             \
    X(CmdCopyQueryPoolResults, COPY, "firstQuery queryCount @destination")                         \
    X(CmdUpdateBuffer, COPY, "@buffer #offset #size")                                              \
    X(CmdFillBuffer, COPY, "@buffer #offset #size data")                                           \
    X(CmdClearColorImage, COPY, "@image rangeCount")                                               \
    X(CmdClearDepthStencilImage, COPY, "@image rangeCount")                                        \
    X(CmdClearAttachments, COPY, "attachmentCount rectCount")                                      \
    X(CmdPipelineBarrier, BARRIER, BARRIERS)                                                       \
    X(CmdPipelineBarrier2, BARRIER, BARRIERS)                                                      \
    X(CmdWaitEvents, BARRIER, "eventCount")                                                        \
    X(CmdWaitEvents2, BARRIER, "eventCount")                                                       \
    X(CmdBeginRenderPass, PASS, AREA)                                                              \
    X(CmdBeginRenderPass2, PASS, AREA)                                                             \
    X(CmdBeginRendering, PASS, AREA " layerCount viewMask")                                        \
    X(CmdNextSubpass, BARRIER, "subpass")                                                          \
    X(CmdNextSubpass2, BARRIER, "subpass")                                                         \
    X(CmdExecuteGeneratedCommandsEXT, BUFFER, "isPreprocessed")                                    \
    X(CmdExecuteGeneratedCommandsNV, BUFFER, "isPreprocessed")                                     \
    X(CmdCuLaunchKernelNVX, BUFFER, "gridDimX gridDimY gridDimZ")                                  \
    X(CmdExecuteCommands, BUFFER, "")                                                              \
    X(CmdBindPipeline, STATE, "")

enum command {
#define X(name, class, arguments) COMMAND_##name,
    COMMANDS(X)
#undef X
    COMMAND_COUNT,
    COMMAND_SUBMIT = COMMAND_COUNT, /* a whole submission; its arguments are a struct summary */
    COMMAND_NONE
};

struct command_traits {
    const char *name;
    const char *template;
    enum action_class class;
};

extern const struct command_traits commands[COMMAND_NONE];

/* What a submission or a frame comes to. */
enum {
    SUMMARY_DRAWS,
    SUMMARY_DISPATCHES,
    SUMMARY_BARRIERS,
    SUMMARY_BINDS,
    SUMMARY_PASSES,
    SUMMARY_COPIES,
    SUMMARY_COUNTS
};

struct summary {
    uint32_t count[SUMMARY_COUNTS];
    uint64_t bytes;
};

/* Adds executions of a command to the summary, and to what viewers are told. */
void commands_count(enum command command, uint32_t times, struct summary *summary);

/* The site under which it is timed, and that of its template. */
uint16_t commands_site(enum command command);
uint16_t commands_template(enum command command);

#endif
