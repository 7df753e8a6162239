/* The hooks in the calls that begin and end captures, graphs, streams, code and contexts. */
#include "gpu/cuda/calls.h"
#include "gpu/cuda/collector.h"
#include "gpu/cuda/entry.h"
#include "gpu/cuda/graphs.h"
#include "gpu/cuda/queues.h"

/* The runtime asks the driver for the first versions of some calls, so each is hooked by its own
 * name. */
#undef cuCtxCreate_v3
#undef cuCtxDestroy
#undef cuCtxPopCurrent
#undef cuCtxPushCurrent
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
#undef cuGraphExecUpdate
#undef cuGraphInstantiate
#undef cuStreamBeginCapture
#undef cuStreamDestroy

/* While any stream is being captured, the collector asks the driver about no stream. */
#define BEGIN_CAPTURE(symbol, parameters, arguments)                                               \
    HOOK(symbol, parameters)                                                                       \
    {                                                                                              \
        bool paused = collector_pause();                                                           \
        rules.captures++;                                                                          \
        rules.epoch++;                                                                             \
        collector_resume(paused);                                                                  \
        CUresult result = real_##symbol arguments;                                                 \
        rules.captures -= result != CUDA_SUCCESS;                                                  \
        return result;                                                                             \
    }

/* A spoiled capture ends with an error, and one ended from the wrong thread or stream may not. */
#define END_CAPTURE(symbol, own)                                                                   \
    HOOK(symbol, (CUstream stream, CUgraph * graph))                                               \
    {                                                                                              \
        bool before = stream_captured(stream ? stream : (own));                                    \
        CUresult result = real_##symbol(stream, graph);                                            \
        if (before && !stream_captured(stream ? stream : (own)) && rules.captures > 0)             \
            rules.captures--;                                                                      \
        return result;                                                                             \
    }

#define DEFINE_GRAPH(symbol, parameters, arguments, executable)                                    \
    HOOK(symbol, parameters)                                                                       \
    {                                                                                              \
        CUresult result = real_##symbol arguments;                                                 \
        if (result == CUDA_SUCCESS)                                                                \
            graphs_define(executable, graph);                                                      \
        return result;                                                                             \
    }

#define UNLOAD(symbol)                                                                             \
    HOOK(symbol, (void *code))                                                                     \
    {                                                                                              \
        kinds_forget_handles();                                                                    \
        return real_##symbol(code);                                                                \
    }

#define DESTROY_STREAM(symbol)                                                                     \
    HOOK(symbol, (CUstream stream))                                                                \
    {                                                                                              \
        bool paused = collector_pause();                                                           \
        if (paused)                                                                                \
            queues_forget_handle(stream);                                                          \
        collector_resume(paused);                                                                  \
        rules.epoch++;                                                                             \
        return real_##symbol(stream);                                                              \
    }

/* The thread's default streams are now another context's. No such call has over five arguments. */
#define SWITCH_CONTEXT(symbol)                                                                     \
    HOOK(symbol, (void *a, void *b, void *c, void *d, void *e))                                    \
    {                                                                                              \
        if (this_caller)                                                                           \
            this_caller->epoch = 0;                                                                \
        return real_##symbol(a, b, c, d, e);                                                       \
    }

static bool primary_ended(CUdevice device)
{
    int active = 1;
    api.cuDevicePrimaryCtxGetState(device, &(unsigned){0}, &active);
    return !active;
}

/* `ends` says, after the call, whether the context in `each` is gone. Which of a device's contexts
 * was the primary one cannot be asked then, so all are taken up afresh. */
#define END_CONTEXT(symbol, type, ends)                                                            \
    HOOK(symbol, (type subject))                                                                   \
    {                                                                                              \
        bool paused = collector_pause();                                                           \
        if (paused)                                                                                \
            collector_catch_up();                                                                  \
        CUresult result = real_##symbol(subject);                                                  \
        for (struct context *each = contexts; paused && !result && each; each = each->next)        \
            if (each->handle && (ends))                                                            \
                collector_forget(each);                                                            \
        collector_resume(paused);                                                                  \
        return result;                                                                             \
    }

/* clang-format off */
#define TO_GRAPH (CUstream s, CUgraph g, void *a, void *b, size_t n, int mode), (s, g, a, b, n, mode)
#define APPLY(macro, ...) macro(__VA_ARGS__)
BEGIN_CAPTURE(cuStreamBeginCapture, (CUstream s), (s))
BEGIN_CAPTURE(cuStreamBeginCapture_ptsz, (CUstream s), (s))
BEGIN_CAPTURE(cuStreamBeginCapture_v2, (CUstream s, int mode), (s, mode))
BEGIN_CAPTURE(cuStreamBeginCapture_v2_ptsz, (CUstream s, int mode), (s, mode))
APPLY(BEGIN_CAPTURE, cuStreamBeginCaptureToGraph, TO_GRAPH)
APPLY(BEGIN_CAPTURE, cuStreamBeginCaptureToGraph_ptsz, TO_GRAPH)
END_CAPTURE(cuStreamEndCapture, CU_STREAM_LEGACY)
END_CAPTURE(cuStreamEndCapture_ptsz, CU_STREAM_PER_THREAD)

DEFINE_GRAPH(cuGraphInstantiate, (CUgraphExec *e, CUgraph graph, void *a, char *b, size_t n), (e, graph, a, b, n), *e)
DEFINE_GRAPH(cuGraphInstantiate_v2, (CUgraphExec *e, CUgraph graph, void *a, char *b, size_t n), (e, graph, a, b, n), *e)
DEFINE_GRAPH(cuGraphInstantiateWithFlags, (CUgraphExec *e, CUgraph graph, uint64_t flags), (e, graph, flags), *e)
DEFINE_GRAPH(cuGraphInstantiateWithParams, (CUgraphExec *e, CUgraph graph, void *a), (e, graph, a), *e)
DEFINE_GRAPH(cuGraphInstantiateWithParams_ptsz, (CUgraphExec *e, CUgraph graph, void *a), (e, graph, a), *e)
DEFINE_GRAPH(cuGraphExecUpdate, (CUgraphExec e, CUgraph graph, void *a, void *b), (e, graph, a, b), e)
DEFINE_GRAPH(cuGraphExecUpdate_v2, (CUgraphExec e, CUgraph graph, void *a), (e, graph, a), e)

SWITCH_CONTEXT(cuCtxSetCurrent)
SWITCH_CONTEXT(cuCtxPushCurrent)
SWITCH_CONTEXT(cuCtxPushCurrent_v2)
SWITCH_CONTEXT(cuCtxPopCurrent)
SWITCH_CONTEXT(cuCtxPopCurrent_v2)
SWITCH_CONTEXT(cuCtxCreate_v2)
SWITCH_CONTEXT(cuCtxCreate_v3)
SWITCH_CONTEXT(cuCtxCreate_v4)

UNLOAD(cuModuleUnload)
UNLOAD(cuLibraryUnload)
DESTROY_STREAM(cuStreamDestroy)
DESTROY_STREAM(cuStreamDestroy_v2)

#define BOTH_VERSIONS(symbol, ...) END_CONTEXT(symbol, __VA_ARGS__) END_CONTEXT(symbol##_v2, __VA_ARGS__)
BOTH_VERSIONS(cuCtxDestroy, CUcontext, each->handle == subject)
BOTH_VERSIONS(cuDevicePrimaryCtxReset, CUdevice, each->device == subject)
BOTH_VERSIONS(cuDevicePrimaryCtxRelease, CUdevice, each->device == subject && primary_ended(subject))
END_CONTEXT(cuGreenCtxDestroy, void *, true)
/* clang-format on */

HOOK(cuGraphExecDestroy, (CUgraphExec executable))
{
    graphs_forget(executable);
    return real_cuGraphExecDestroy(executable);
}
