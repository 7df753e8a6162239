/* The hooks in the driver calls that wait for the GPU. Each is a zone, and shows that work has
 * finished. */
#include "gpu/cuda/calls.h"
#include "gpu/cuda/entry.h"

struct wait {
    struct caller *caller; /* NULL if waits are not being followed */
    int64_t began;
    CUresult result;
};

/* `stream` 0 is the whole context, and with no context nothing is known to have finished. */
static void end_wait(struct wait wait, struct context *context, uint64_t stream)
{
    struct caller *self = wait.caller;
    int64_t length = caller_time(self, zt_counter()) - wait.began;
    SET_RELAXED(self->waiting, 0);
    call_blocked(self, length > 0 ? length : 1);
    if (check_fault(wait.result) || !context)
        return;
    module_tell_done(context->site, stream, wait.began);
    call_enter(&(struct call){.caller = self,
                              .launch = {.type = LAUNCH_WAIT,
                                         .time = wait.began,
                                         .blocked = length,
                                         .context = context,
                                         .stream = stream}});
}

static void end_stream_wait(struct wait wait, CUstream stream)
{
    bool known = !wait.result && caller_use_stream(wait.caller, stream);
    end_wait(wait, known ? wait.caller->stream.context : NULL, wait.caller->stream.id);
}

static void end_context_wait(struct wait wait, CUcontext context)
{
    if (!context)
        api.cuCtxGetCurrent(&context);
    end_wait(wait, wait.result ? NULL : context_find(context), 0);
}

static struct wait begin_wait(void)
{
    struct caller *self = caller_following() ? caller_get() : NULL;
    if (!self || self->call)
        return (struct wait){0};
    SET_RELAXED(self->waiting, self->tid);
    return (struct wait){.caller = self, .began = caller_time(self, zt_counter())};
}

#define WAIT(symbol, parameters, arguments, tell)                                                  \
    HOOK(symbol, parameters)                                                                       \
    {                                                                                              \
        static uint32_t site;                                                                      \
        zt_zone zone = call_zone(&site, #symbol);                                                  \
        struct wait wait = begin_wait();                                                           \
        wait.result = real_##symbol arguments;                                                     \
        backend->end(zone);                                                                        \
        if (wait.caller)                                                                           \
            (tell);                                                                                \
        return wait.result;                                                                        \
    }

/* clang-format off */
WAIT(cuStreamSynchronize, (CUstream s), (s), end_stream_wait(wait, s ? s : CU_STREAM_LEGACY))
WAIT(cuStreamSynchronize_ptsz, (CUstream s), (s), end_stream_wait(wait, s ? s : CU_STREAM_PER_THREAD))
WAIT(cuCtxSynchronize, (void), (), end_context_wait(wait, NULL))
WAIT(cuCtxSynchronize_v2, (CUcontext context), (context), end_context_wait(wait, context))
WAIT(cuEventSynchronize, (CUevent event), (event), end_wait(wait, NULL, 0))
/* clang-format on */
