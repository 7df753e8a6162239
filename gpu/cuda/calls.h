/* What a hook does on the program's own thread, around a call that launches work. A kernel's way
 * through is inline, for the reason in caller.h. */
#ifndef GPU_CUDA_CALLS_H
#define GPU_CUDA_CALLS_H

#include <stddef.h>
#include <string.h>

#include "gpu/cuda/caller.h"
#include "gpu/cuda/journal.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A stream is sampled at least this often, so that its progress is known. */
#define SAMPLE_INTERVAL (100 * MILLISECOND)

struct call {
    struct caller *caller;
    uint64_t ticks;
    bool may_block;
    struct launch launch; /* but for its origin */
};

/* Each returns false if the call is to go straight to the driver; else call_end() must follow. */
bool call_graph(struct call *call, CUstream stream, CUgraphExec graph);
bool call_copy(struct call *call, CUstream stream, uint8_t which, uint64_t bytes,
               bool asynchronous);
bool call_hold(struct call *call, CUstream stream);
CUresult call_end(struct call *call, CUresult result);

/* A zone around a call that may block. `site` is the hook's own, and starts as 0. */
zt_zone call_zone(uint32_t *site, const char *symbol);

/* After that zone has ended: the thread was blocked in the call. */
void call_blocked(struct caller *self, int64_t time);

/* From CUPTI, inside the driver: this thread's launch has that correlation id. */
void call_correlate(uint32_t correlation);

/* For a launch that there is no room to follow: counts it, and the loss of its times. */
void calls_count_untimed(const struct launch *launch);

/* How long launches have lately spent in the driver under full tracing, on average; 0 if unknown.
 */
int64_t calls_traced_time(void);

/* The rarer parts of what follows. */
void call_begin_blocking(struct call *call);
void call_sample(struct call *call);
void call_note_traced_time(const struct call *call);

ALWAYS_INLINE bool call_prepare(struct call *call, CUstream handle, enum launch_type type)
{
    if (!caller_following())
        return false;
    struct caller *self = call->caller = caller_get();
    if (!self || self->call)
        return false;
    int64_t time = caller_time(self, call->ticks = zt_counter());
    if (!caller_use_stream(self, handle))
        return false;
    /* One by one, as the compiler would clear the whole with a slow string instruction. */
    struct launch *launch = &call->launch;
    launch->type = type;
    launch->time = time;
    launch->context = self->stream.context;
    launch->stream = self->stream.id;
    launch->handle = handle;
    launch->kind = NULL;
    launch->sample = NULL;
    launch->site = launch->blocked_in = 0;
    launch->correlation = launch->shared = 0;
    launch->blocked = 0;
    launch->ticket = launch->bytes = launch->grid = launch->block = 0;
    call->may_block = false;
    self->call = call;
    return true;
}

/* A kind's `draw` is random, so that periodic work is not aliased. */
ALWAYS_INLINE bool call_begin(struct call *call, struct kind *kind)
{
    call->launch.kind = kind;
    call->launch.site = (uint16_t)kind->site;
    if (!ZT_LIKELY_(!RELAXED(rules.blocking))) {
        call_begin_blocking(call);
        return true;
    }
    if (RELAXED(rules.state) == GPU_STATE_FULL)
        return true;
    uint32_t rate = RELAXED(rules.rate);
    uint32_t sparsest = RELAXED(kind->sparsest);
    rate = sparsest && sparsest < rate && RELAXED(rules.pace) ? sparsest : rate;
    uint32_t untimed = RELAXED(kind->untimed);
    SET_RELAXED(kind->untimed, untimed + 1);
    if (!ZT_LIKELY_(untimed < RELAXED(kind->draw) * (rate - 1) >> 8 &&
                    call->launch.time - call->caller->stream.sampled < SAMPLE_INTERVAL))
        call_sample(call);
    return true;
}

ALWAYS_INLINE bool call_kernel(struct call *call, CUstream stream, CUfunction function,
                               uint64_t grid, uint64_t block, uint32_t shared)
{
    if (!function || !call_prepare(call, stream, LAUNCH_WORK))
        return false;
    call->launch.grid = grid;
    call->launch.block = block;
    call->launch.shared = shared;
    uint64_t threads = gpu_extent_size(grid) * gpu_extent_size(block);
    uint64_t key = kinds_key((uintptr_t)function, threads);
    uint16_t *kept = &call->caller->kinds[key >> 32 & (KINDS_KEPT - 1)];
    if (!ZT_LIKELY_(kind_is(&kinds[*kept], key)))
        *kept = (uint16_t)(kinds_kernel(function, threads, call->launch.context->device) - kinds);
    return call_begin(call, &kinds[*kept]);
}

/* Puts a launch in the journal and, unless it has a ticket already, its submission in the thread's
 * ring. Returns its ticket, or 0. */
ALWAYS_INLINE uint64_t call_enter(const struct call *call)
{
    const struct caller *self = call->caller;
    const struct launch *launch = &call->launch;
    uint64_t ticket;
    struct page *page = journal_open(&ticket);
    if (!ZT_LIKELY_(page)) {
        calls_count_untimed(launch);
        return 0;
    }
    memcpy(&page->launch, launch, offsetof(struct launch, origin));
    struct zt_track *track = *self->track;
    uint16_t zone = origin_take(&page->launch.origin, track, self->tid);
    page->launch.ticket = launch->ticket ? launch->ticket : ticket;
    journal_close(page, ticket);
    if (launch->kind && !launch->ticket) {
        uint64_t field[SUBMIT_FIELDS] = {[GPU_SITE] = launch->site,
                                         [GPU_DEVICE] = self->stream.device_site,
                                         [GPU_QUEUE] = launch->stream,
                                         [GPU_TICKET] = ticket,
                                         [GPU_SUBMITTED] = (uint64_t)launch->time,
                                         [SUBMIT_ZONE] = zone,
                                         [SUBMIT_NODES] = launch->kind->items};
        if (!ZT_LIKELY_(backend_try_submit(track, call->ticks, field)))
            backend->record(RECORD_GPU_SUBMIT, field, SUBMIT_FIELDS, NULL, 0);
    }
    return ticket;
}

/* call_end() for a kernel. */
ALWAYS_INLINE CUresult call_end_kernel(struct call *call, CUresult result)
{
    if (!ZT_LIKELY_(result == CUDA_SUCCESS && !call->launch.sample && !call->may_block &&
                    !call->caller->blocked))
        return call_end(call, result);
    call->caller->call = NULL;
    if (!ZT_LIKELY_(call_enter(call) % 256))
        call_note_traced_time(call);
    return result;
}

#endif
