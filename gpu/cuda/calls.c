#include "gpu/cuda/calls.h"

#include <stdio.h>

#include "gpu/cuda/graphs.h"
#include "gpu/cuda/timing.h"

/* A new kind is timed until the first result is in, but no more often than this. */
#define FIRST_SAMPLES 16

/* The rate follows the load a moment late. Until it does, a burst gets at most this many samples.
 */
#define SAMPLES_SAVED 128

/* A pause pays for only so many, or work that comes in bursts would bear the pauses' share too. */
#define SAMPLES_A_PAUSE 4

/* An asynchronous copy to pageable memory blocks. One that is only queued takes less than this. */
#define BLOCKED_COPY (6 * MICROSECOND)
#define BLOCKED_LAUNCH (30 * MICROSECOND)

static _Atomic int64_t traced_time;

/* By the thread's time since it last asked, or by the GPU's if that is more. */
static void pay_for_samples(struct caller *self, const struct kind *kind, int64_t now, int64_t pace)
{
    int64_t running = (int64_t)RELAXED(kind->length) * RELAXED(kind->untimed);
    self->debt =
        larger(self->debt - larger(smaller(now - self->asked, SAMPLES_A_PAUSE * pace), running), 0);
    self->asked = now;
}

void call_sample(struct call *call)
{
    struct caller *self = call->caller;
    struct launch *launch = &call->launch;
    struct kind *kind = launch->kind;
    bool unknown = !RELAXED(kind->sparsest) && RELAXED(kind->timed) < FIRST_SAMPLES;
    bool needed = unknown || launch->time - self->stream.sampled >= SAMPLE_INTERVAL;
    int64_t pace = RELAXED(rules.pace);
    pay_for_samples(self, kind, launch->time, pace);
    self->random = self->random * 1664525 + 1013904223;
    SET_RELAXED(kind->draw, unknown ? 0 : self->random >> 23);
    SET_RELAXED(kind->untimed, 0);
    if (!needed && pace && self->debt > SAMPLES_SAVED * pace)
        return;
    self->debt += needed ? 0 : pace;
    SET_RELAXED(kind->timed, RELAXED(kind->timed) + 1);
    self->stream.sampled = launch->time;
    launch->sample = timing_begin(launch->context, launch->handle, &launch->time);
}

static void begin_working(const struct call *call)
{
    SET_RELAXED(call->caller->working_since, call->launch.time);
    SET_RELAXED(call->caller->waiting, call->may_block ? call->caller->tid : 0);
}

/* Its submission is written first, so that it has a name if it faults or never returns. */
void call_begin_blocking(struct call *call)
{
    static uint32_t site;
    if (rules.faulted)
        return;
    if (!ZT_LOAD_(site))
        ZT_STORE_(site, backend->site(SITE_ZONE, BLOCKING_VARIABLE, "", 0));
    call->caller->last_zone = ZT_LOAD_(site);
    call->may_block = true;
    begin_working(call);
    struct call begun = *call;
    begun.launch.type = LAUNCH_BEGUN;
    call->launch.ticket = call_enter(&begun);
    if (RELAXED(rules.state) != GPU_STATE_FULL)
        call->launch.sample =
            timing_begin(call->launch.context, call->launch.handle, &call->launch.time);
}

bool call_graph(struct call *call, CUstream stream, CUgraphExec graph)
{
    return call_prepare(call, stream, LAUNCH_WORK) && call_begin(call, graphs_kind(graph));
}

bool call_copy(struct call *call, CUstream stream, uint8_t which, uint64_t bytes, bool asynchronous)
{
    if (!bytes || which == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH ||
        !call_prepare(call, stream, LAUNCH_WORK))
        return false;
    call->launch.bytes = bytes;
    call->may_block =
        which == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || which == CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN ||
        (!asynchronous && which != COPY_SET && which != CUPTI_ACTIVITY_MEMCPY_KIND_DTOD);
    call_begin(call, kinds_copy(which, bytes));
    begin_working(call);
    return true;
}

bool call_hold(struct call *call, CUstream stream)
{
    return RELAXED(rules.state) != GPU_STATE_FULL && call_prepare(call, stream, LAUNCH_HOLD);
}

void calls_count_untimed(const struct launch *launch)
{
    if (launch->sample)
        timing_release(launch->context, launch->sample);
    if (launch->correlation || !launch->site || launch->type != LAUNCH_WORK)
        return;
    backend->count(launch->site, 1);
    for (uint32_t i = 0; i < launch->kind->node_count; i++)
        backend->count(launch->kind->nodes[i], 1);
    backend->lose(1);
}

void call_note_traced_time(const struct call *call)
{
    int64_t took =
        call->launch.correlation ? caller_time(call->caller, zt_counter()) - call->launch.time : 0;
    int64_t mean = RELAXED(traced_time);
    if (took > 0 && took < BLOCKED_LAUNCH)
        SET_RELAXED(traced_time, mean ? mean + (took - mean) / 16 : took);
}

/* The call's own zone is named only if there is none around it. */
void call_blocked(struct caller *self, int64_t time)
{
    const struct zt_track *track = *self->track;
    self->blocked += time;
    self->blocked_in = track->depth ? track->stack[track->depth - 1] : self->last_zone;
}

CUresult call_end(struct call *call, CUresult result)
{
    struct caller *self = call->caller;
    struct launch *launch = &call->launch;
    self->call = NULL;
    if (launch->type == LAUNCH_WORK) {
        int64_t took = call->may_block ? caller_time(self, zt_counter()) - launch->time : 0;
        bool blocked = took > BLOCKED_COPY;
        if (blocked)
            call_blocked(self, took);
        launch->blocked = self->blocked;
        launch->blocked_in = (uint16_t)self->blocked_in;
        self->blocked = blocked; /* a blocking copy marks the gaps on both its sides */
        if (launch->sample &&
            !timing_end(launch->sample, launch->handle, result == CUDA_SUCCESS, blocked)) {
            timing_release(launch->context, launch->sample);
            launch->sample = NULL;
        }
    }
    if (check_fault(result) == CUDA_SUCCESS)
        call_enter(call);
    /* Whoever sees this finds the launch in the journal. */
    atomic_store_explicit(&self->working_since, 0, memory_order_release);
    SET_RELAXED(self->waiting, 0);
    return result;
}

void call_correlate(uint32_t correlation)
{
    struct caller *self = caller_get();
    if (!self)
        return;
    if (ZT_LIKELY_(self->call))
        self->call->launch.correlation = correlation;
    else
        call_enter(
            &(struct call){.caller = self,
                           .launch = {.correlation = correlation, .time = caller_set_clock(self)}});
}

zt_zone call_zone(uint32_t *site, const char *symbol)
{
    struct caller *self = RELAXED(rules.zones) ? caller_get() : NULL;
    if (!self || self->call)
        return (zt_zone){UINT32_MAX};
    if (!ZT_LOAD_(*site)) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(symbol, "_"), symbol);
        ZT_STORE_(*site, backend->site(SITE_ZONE, name, "", 0));
    }
    return backend->begin(self->last_zone = ZT_LOAD_(*site));
}

int64_t calls_traced_time(void)
{
    return traced_time;
}
