#include "gpu/cuda/caller.h"

#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The counter's rate is trusted for this long, once it has been measured for ten times as long. */
#define CLOCK_SPAN (4 * MILLISECOND)

HOT struct rules rules = {.epoch = 1};
__thread struct caller *this_caller;
static pthread_key_t thread_end;

static struct caller *_Atomic callers;

static void release(void *value)
{
    struct caller *self = value;
    this_caller = NULL;
    self->working_since = 0;
    self->waiting = 0;
    self->taken = false;
}

bool caller_init(void)
{
    return pthread_key_create(&thread_end, release) == 0;
}

static struct caller *take_caller(void)
{
    for (struct caller *old = callers; old; old = old->next)
        if (!RELAXED(old->taken) && !atomic_exchange(&old->taken, true))
            return old;
    struct caller *fresh = aligned_alloc(_Alignof(struct caller), sizeof *fresh);
    if (!fresh)
        return NULL;
    *fresh = (struct caller){.taken = true, .next = callers};
    while (!atomic_compare_exchange_weak(&callers, &fresh->next, fresh))
        ;
    return fresh;
}

struct caller *caller_new(void)
{
    struct caller *self = take_caller();
    if (!self)
        return NULL;
    memset(self, 0, offsetof(struct caller, working_since));
    self->track = backend->current();
    self->tid = (uint32_t)syscall(SYS_gettid);
    pthread_setspecific(thread_end, self);
    return this_caller = self;
}

int64_t callers_working_since(void)
{
    int64_t earliest = INT64_MAX;
    for (struct caller *each = callers; each; each = each->next) {
        int64_t since = each->working_since;
        earliest = since && since < earliest ? since : earliest;
    }
    return earliest;
}

bool callers_waiting(uint32_t tid)
{
    for (struct caller *each = callers; each; each = each->next)
        if (each->waiting == tid)
            return true;
    return false;
}

int64_t caller_set_clock(struct caller *self)
{
    uint64_t before = zt_counter();
    self->time = clock_now();
    self->ticks = zt_counter();
    self->span = 0;
    self->epoch = 0; /* in case the thread has changed its context by some way that has no hook */

    /* The counter may not be one to trust, or the thread may have been interrupted just now. */
    int64_t elapsed = self->time - self->first_time;
    double rate = (double)elapsed / (double)(self->ticks - self->first_ticks);
    bool steady = !self->rate || llabs((int64_t)(rate * 0x1p32) - (int64_t)self->rate) <
                                     (int64_t)self->rate / 1000;
    if (!self->first_time || !steady || self->ticks <= self->first_ticks) {
        self->first_ticks = self->ticks;
        self->first_time = self->time;
        self->rate = 0;
    } else if (elapsed > 10 * CLOCK_SPAN && (*self->track)->word_limit &&
               (double)(self->ticks - before) * rate < MICROSECOND) {
        self->rate = (uint64_t)(rate * 0x1p32);
        self->span = (uint64_t)(CLOCK_SPAN / rate);
    }
    return self->time;
}

bool stream_captured(CUstream stream)
{
    CUstreamCaptureStatus status;
    return api.cuStreamIsCapturing(stream, &status) || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* An id, unlike a handle, is never reused and tells the contexts' default streams apart. Work that
 * is being captured does not run, and most questions about its stream would spoil the capture. */
bool caller_find_stream(struct caller *self, CUstream handle)
{
    uint32_t epoch = rules.epoch;
    bool capturing = rules.captures > 0 || rules.late;
    unsigned long long id;
    self->epoch = 0;
    if (capturing && stream_captured(handle)) {
        if (rules.captures <= 0)
            rules.unseen_capture = self->time;
        return false;
    }
    if (check_fault(api.cuStreamGetId(handle, &id)))
        return false;
    if (self->stream.id != id) {
        self->others[self->stream.id % STREAMS_KEPT] = self->stream;
        self->stream = self->others[id % STREAMS_KEPT];
    }
    struct stream *stream = &self->stream;
    if (stream->id != id || stream->epoch != epoch || !stream->context) {
        CUcontext context = NULL;
        api.cuStreamGetCtx(handle, &context);
        *stream = (struct stream){.id = id,
                                  .context = context_find(context),
                                  .sampled = stream->id == id ? stream->sampled : 0,
                                  .epoch = epoch};
    }
    if (!stream->context)
        return false;
    stream->device_site = stream->context->site;
    bool ambiguous = (uintptr_t)handle <= (uintptr_t)CU_STREAM_PER_THREAD && contexts->next;
    self->handle = handle;
    self->epoch = capturing || ambiguous ? 0 : epoch;
    return true;
}

CUresult check_fault(CUresult result)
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
