#include "gpu/cuda/calls.h"

#include <stdio.h>
#include <string.h>

#include "gpu/cuda/graphs.h"
#include "gpu/cuda/timing.h"

#define STREAMS_KEPT 16

/* A stream is sampled at least this often, so that its progress is known. */
#define SAMPLE_INTERVAL (100 * MILLISECOND)

/* A new kind is timed until the first result is in, but no more often than this. */
#define FIRST_SAMPLES 16

/* The rate follows the load a moment late. Until it does, a burst gets at most this many samples.
 */
#define SAMPLES_SAVED 256

/* An asynchronous copy to pageable memory blocks. One that is only queued takes less than this. */
#define BLOCKED_COPY (6 * MICROSECOND)
#define BLOCKED_LAUNCH (30 * MICROSECOND)

struct call_rules rules;

struct stream {
    uint64_t id;
    uint32_t epoch;
    struct context *context;
    int64_t sampled;
};

static __thread struct thread {
    struct call *call;
    int64_t blocked;
    uint32_t blocked_in;
    uint32_t last_zone; /* the site of the latest call that was one */
    uint32_t random;
    int64_t paid_until; /* for the samples so far, at the budget's pace */
    struct {
        CUstream handle;
        CUcontext context; /* that gave the handle its meaning, if it is a default stream's */
        uint32_t epoch;
        struct stream *stream;
    } last;
    struct stream streams[STREAMS_KEPT];
} self;

static _Atomic int copying;
static _Atomic int64_t copying_since;
static _Atomic int64_t traced_time;

static inline bool following(void)
{
    return RELAXED(rules.state) >= GPU_STATE_LIGHT;
}

bool call_captured(CUstream stream)
{
    CUstreamCaptureStatus status;
    return api.cuStreamIsCapturing(stream, &status) || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUresult call_check_fault(CUresult result)
{
    bool fatal = result == CUDA_ERROR_ECC_UNCORRECTABLE ||
                 result == CUDA_ERROR_NVLINK_UNCORRECTABLE ||
                 result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
                 result == CUDA_ERROR_ASSERT ||
                 (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
    if (!fatal || atomic_exchange(&rules.faulted, true))
        return result;
    const char *name = "an unknown error";
    const char *meaning = "";
    api.cuGetErrorName(result, &name);
    api.cuGetErrorString(result, &meaning);
    char text[CARD_NOTICE_SIZE];
    snprintf(text, sizeof text, "%s (%s)", meaning, name);
    backend->record(RECORD_GPU_FAULT, &(uint64_t){result}, 1, text, strlen(text));
    return result;
}

/* An id, unlike a handle, is never reused and tells the contexts' default streams apart. */
static struct stream *identify(struct thread *thread, CUstream handle)
{
    unsigned long long id;
    if (call_check_fault(api.cuStreamGetId(handle, &id)))
        return NULL;
    struct stream *stream = &thread->streams[id % STREAMS_KEPT];
    if (stream->id != id || stream->epoch != rules.epoch || !stream->context) {
        CUcontext context = NULL;
        api.cuStreamGetCtx(handle, &context);
        *stream = (struct stream){.id = id,
                                  .epoch = rules.epoch,
                                  .context = context_find(context),
                                  .sampled = stream->id == id ? stream->sampled : 0};
    }
    return stream->context ? stream : NULL;
}

/* Work that is being captured does not run, and most questions about its stream would spoil the
 * capture. */
static inline struct stream *find_stream(struct thread *thread, CUstream handle)
{
    if ((RELAXED(rules.captures) > 0 || RELAXED(rules.late)) && call_captured(handle))
        return NULL;
    CUcontext context = NULL;
    if ((uintptr_t)handle <= (uintptr_t)CU_STREAM_PER_THREAD)
        api.cuCtxGetCurrent(&context);
    uint32_t epoch = RELAXED(rules.epoch);
    if (handle != thread->last.handle || context != thread->last.context ||
        epoch != thread->last.epoch || !thread->last.stream) {
        thread->last.handle = handle;
        thread->last.context = context;
        thread->last.epoch = epoch;
        thread->last.stream = identify(thread, handle);
    }
    return thread->last.stream;
}

static inline struct stream *prepare(struct thread *thread, struct call *call, CUstream handle,
                                     enum launch_type type)
{
    struct stream *stream = thread->call ? NULL : find_stream(thread, handle);
    if (!stream)
        return NULL;
    struct launch *launch = &call->launch;
    launch->type = type;
    launch->correlation = launch->site = launch->shared = 0;
    launch->context = stream->context;
    launch->stream = stream->id;
    launch->handle = handle;
    launch->sample = NULL;
    launch->bytes = launch->grid = launch->block = 0;
    call->may_block = false;
    thread->call = call;
    return stream;
}

/* The gaps between samples are random, so that periodic work is not aliased. */
static inline bool due(struct thread *thread, struct kind *kind, const struct stream *stream,
                       int64_t now)
{
    uint32_t rate = RELAXED(rules.rate);
    uint32_t sparsest = RELAXED(kind->sparsest);
    if (sparsest && sparsest < rate && RELAXED(rules.pace))
        rate = sparsest;
    uint32_t untimed = RELAXED(kind->untimed);
    bool needed = now - stream->sampled >= SAMPLE_INTERVAL ||
                  (!sparsest && RELAXED(kind->timed) < FIRST_SAMPLES);
    int64_t pace = RELAXED(rules.pace);
    if (!needed && (untimed < RELAXED(kind->draw) * (rate - 1) >> 8 ||
                    thread->paid_until > now + SAMPLES_SAVED * pace)) {
        SET_RELAXED(kind->untimed, untimed + 1);
        return false;
    }
    thread->paid_until =
        pace ? (thread->paid_until > now ? thread->paid_until : now) + (needed ? 0 : pace) : 0;
    thread->random = thread->random * 1664525 + 1013904223;
    SET_RELAXED(kind->draw, thread->random >> 23);
    SET_RELAXED(kind->untimed, 0);
    SET_RELAXED(kind->timed, RELAXED(kind->timed) + 1);
    return true;
}

static inline bool begin(struct thread *thread, struct call *call, struct stream *stream,
                         struct kind *kind)
{
    struct launch *launch = &call->launch;
    launch->kind = kind;
    launch->site = kind->site;
    launch->time = clock_now();
    if (RELAXED(rules.state) != GPU_STATE_FULL && due(thread, kind, stream, launch->time)) {
        stream->sampled = launch->time;
        launch->sample = timing_begin(launch->context, launch->handle, &launch->time);
    }
    return true;
}

bool call_kernel(struct call *call, CUstream handle, CUfunction function, uint64_t grid,
                 uint64_t block, uint32_t shared)
{
    struct thread *thread = &self;
    struct stream *stream =
        following() && function ? prepare(thread, call, handle, LAUNCH_WORK) : NULL;
    if (!stream)
        return false;
    call->launch.grid = grid;
    call->launch.block = block;
    call->launch.shared = shared;
    return begin(thread, call, stream,
                 kinds_kernel(function, gpu_extent_size(grid) * gpu_extent_size(block),
                              stream->context->device));
}

bool call_graph(struct call *call, CUstream handle, CUgraphExec graph)
{
    struct stream *stream = following() ? prepare(&self, call, handle, LAUNCH_WORK) : NULL;
    return stream && begin(&self, call, stream, graphs_kind(graph));
}

bool call_copy(struct call *call, CUstream handle, uint8_t which, uint64_t bytes, bool asynchronous)
{
    struct stream *stream = following() && bytes && which != CUPTI_ACTIVITY_MEMCPY_KIND_HTOH
                                ? prepare(&self, call, handle, LAUNCH_WORK)
                                : NULL;
    if (!stream)
        return false;
    call->launch.bytes = bytes;
    call->may_block =
        which == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || which == CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN ||
        (!asynchronous && which != COPY_SET && which != CUPTI_ACTIVITY_MEMCPY_KIND_DTOD);
    begin(&self, call, stream, kinds_copy(which, bytes));
    if (!copying++)
        copying_since = call->launch.time;
    return true;
}

bool call_hold(struct call *call, CUstream handle)
{
    return following() && RELAXED(rules.state) != GPU_STATE_FULL &&
           prepare(&self, call, handle, LAUNCH_HOLD);
}

void calls_count_untimed(const struct launch *launch)
{
    if (launch->sample)
        timing_release(launch->context, launch->sample);
    if (launch->correlation || !launch->site)
        return;
    backend->count(launch->site, 1);
    for (uint32_t i = 0; i < launch->kind->node_count; i++)
        backend->count(launch->kind->nodes[i], 1);
    backend->lose(1);
}

static inline uint64_t enter(const struct launch *launch)
{
    struct launch *copy = journal_open(launch);
    if (!copy) {
        calls_count_untimed(launch);
        return 0;
    }
    uint64_t ticket = copy->ticket;
    if (launch->type == LAUNCH_WORK) {
        uint64_t field[SUBMIT_FIELDS] = {[GPU_SITE] = launch->site,
                                         [GPU_DEVICE] = launch->context ? launch->context->site : 0,
                                         [GPU_QUEUE] = launch->stream,
                                         [GPU_TICKET] = ticket,
                                         [GPU_SUBMITTED] = (uint64_t)launch->time,
                                         [SUBMIT_NODES] = launch->kind ? launch->kind->items : 0};
        backend->submit(field, &copy->origin);
    }
    journal_close(copy);
    return ticket;
}

static void note_traced_time(int64_t took)
{
    int64_t mean = RELAXED(traced_time);
    if (took < BLOCKED_LAUNCH)
        SET_RELAXED(traced_time, mean ? mean + (took - mean) / 64 : took);
}

/* After the call's own zone has ended. That is named only if there is none around it. */
static void note_blocked(struct thread *thread, int64_t time)
{
    uint32_t zone = backend->innermost();
    thread->blocked += time;
    thread->blocked_in = zone ? zone : thread->last_zone;
}

CUresult call_end(struct call *call, CUresult result)
{
    struct thread *thread = &self;
    struct launch *launch = &call->launch;
    thread->call = NULL;
    launch->blocked = 0;
    if (launch->type == LAUNCH_WORK) {
        int64_t took = call->may_block ? clock_now() - launch->time : 0;
        took = took > BLOCKED_COPY ? took : 0;
        if (took)
            note_blocked(thread, took);
        launch->blocked = thread->blocked;
        launch->blocked_in = thread->blocked_in;
        thread->blocked = took > 0; /* a blocking copy marks the gaps on both its sides */
        if (launch->sample &&
            !timing_end(launch->sample, launch->handle, result == CUDA_SUCCESS, took > 0)) {
            timing_release(launch->context, launch->sample);
            launch->sample = NULL;
        }
    }
    if (result != CUDA_SUCCESS)
        call_check_fault(result);
    else if (enter(launch) % 32 == 0 && launch->correlation)
        note_traced_time(clock_now() - launch->time);
    if (launch->bytes)
        copying--;
    return result;
}

void call_correlate(uint32_t correlation)
{
    if (self.call)
        self.call->launch.correlation = correlation;
    else
        enter(&(struct launch){.correlation = correlation, .time = clock_now()});
}

zt_zone call_zone(uint32_t *site, const char *symbol)
{
    if (!RELAXED(rules.zones) || self.call)
        return (zt_zone){UINT32_MAX};
    if (!ZT_LOAD_(*site)) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(symbol, "_"), symbol);
        ZT_STORE_(*site, backend->site(SITE_ZONE, name, "", 0));
    }
    return backend->begin(self.last_zone = ZT_LOAD_(*site));
}

int64_t call_wait_begin(void)
{
    return following() && !self.call ? clock_now() : 0;
}

static void end_wait(int64_t began, CUresult result, struct context *context, uint64_t stream)
{
    int64_t length = clock_now() - began;
    note_blocked(&self, length);
    if (call_check_fault(result) || !context)
        return;
    uint64_t field[DONE_FIELDS] = {
        [DONE_BEFORE] = (uint64_t)began, [DONE_DEVICE] = context->site, [DONE_QUEUE] = stream};
    backend->record(RECORD_GPU_DONE, field, DONE_FIELDS, NULL, 0);
    enter(&(struct launch){.type = LAUNCH_WAIT,
                           .time = began,
                           .blocked = length,
                           .context = context,
                           .stream = stream});
}

void call_waited(int64_t began, CUresult result)
{
    if (began)
        end_wait(began, result, NULL, 0);
}

void call_waited_for_stream(int64_t began, CUresult result, CUstream handle)
{
    const struct stream *stream = began && !result ? find_stream(&self, handle) : NULL;
    if (began)
        end_wait(began, result, stream ? stream->context : NULL, stream ? stream->id : 0);
}

void call_waited_for_context(int64_t began, CUresult result, CUcontext handle)
{
    if (began && !handle)
        api.cuCtxGetCurrent(&handle);
    if (began)
        end_wait(began, result, result ? NULL : context_find(handle), 0);
}

int64_t calls_copying_since(void)
{
    return copying ? copying_since : INT64_MAX;
}

int64_t calls_traced_time(void)
{
    return traced_time;
}
