/*
 * What a thread of the program keeps from one driver call to the next.
 *
 * A launch runs through so much of the driver that our code is out of the first-level caches each
 * time. What it costs is the number of lines and pages that it touches. So a launch on the same
 * stream as the last asks the driver nothing, and its time comes from the CPU's counter, not from
 * libc.
 */
#ifndef GPU_CUDA_CALLER_H
#define GPU_CUDA_CALLER_H

#include "gpu/cuda/devices.h"

#define BLOCKING_VARIABLE "CUDA_LAUNCH_BLOCKING"

/* Written by the collector, but for those from `epoch` on. */
struct rules {
    _Atomic uint32_t state; /* GPU_STATE_OFF while nobody is watching */
    _Atomic uint32_t rate;  /* under light tracing, time 1 launch of a kind in this many */
    _Atomic int64_t pace;   /* nanoseconds of a thread's time that pay for a sample; 0 if the user
                               chose the rate */
    _Atomic bool zones;     /* blocking calls are zones, watched or not */
    _Atomic bool late;      /* a graph capture may have begun before the hooks were in */
    _Atomic bool blocking;  /* each launch waits for its work */
    _Atomic uint32_t epoch; /* raised whenever a stream's handle may have changed its meaning */
    _Atomic int captures;
    _Atomic bool faulted;
    _Atomic int64_t unseen_capture; /* when such an early capture was last likely */
};

extern HIDDEN struct rules rules;

#define STREAMS_KEPT 16
#define KINDS_KEPT 256

struct stream {
    uint64_t id;
    struct context *context;
    int64_t sampled;
    uint32_t device_site;
    uint32_t epoch;
};

struct caller {
    _Alignas(64) struct call *call; /* that it is inside */

    /* For `span` ticks after `ticks`, the time follows from them, and `handle` is still `stream`.
     */
    uint64_t ticks;
    uint64_t span;
    int64_t time;
    uint64_t rate; /* nanoseconds a tick, times 2^32 */
    CUstream handle;
    uint32_t epoch; /* 0 if the handle is to be looked up each time */
    uint32_t tid;
    struct stream stream;

    struct zt_track *const *track;
    int64_t blocked; /* in waits since its last launch */
    uint32_t blocked_in;
    uint32_t last_zone; /* the site of the latest call that was one */
    uint32_t random;
    int64_t debt;  /* the time that has yet to pay for its samples, at the budget's pace */
    int64_t asked; /* when it last asked for one */
    uint16_t kinds[KINDS_KEPT];

    uint64_t first_ticks;
    int64_t first_time;
    struct stream others[STREAMS_KEPT];

    /* Callers are never freed, so that the collector can read these. */
    _Atomic int64_t working_since; /* in a call whose work may run before it returns; else 0 */
    _Atomic uint32_t waiting;      /* its tid while it may be waiting for the GPU; else 0 */
    _Atomic bool taken;
    struct caller *next;
};

/* NULL until the thread has one. Only the pointer is in the thread's static storage, which is
 * scarce. */
extern HIDDEN __thread struct caller *this_caller __attribute__((tls_model("initial-exec")));

bool caller_init(void);

/* NULL if there is no memory for it. */
struct caller *caller_new(void);

static inline struct caller *caller_get(void)
{
    return ZT_LIKELY_(this_caller) ? this_caller : caller_new();
}

/* The earliest `working_since`, or INT64_MAX. */
int64_t callers_working_since(void);

/* Whether that thread is in a call that may be waiting for the GPU. */
bool callers_waiting(uint32_t tid);

/* Sets the clock by libc's, and returns the time. */
int64_t caller_set_clock(struct caller *self);

/* Makes `handle` the thread's stream. False if it is being captured, or is no stream. */
bool caller_find_stream(struct caller *self, CUstream handle);

static inline bool caller_use_stream(struct caller *self, CUstream handle)
{
    return ZT_LIKELY_(handle == self->handle && self->epoch == RELAXED(rules.epoch)) ||
           caller_find_stream(self, handle);
}

static inline int64_t caller_time(struct caller *self, uint64_t ticks)
{
    uint64_t since = ticks - self->ticks;
    return ZT_LIKELY_(since < self->span) ? self->time + (int64_t)(since * self->rate >> 32)
                                          : caller_set_clock(self);
}

static inline bool caller_following(void)
{
    return RELAXED(rules.state) >= GPU_STATE_LIGHT;
}

bool stream_captured(CUstream stream);

/* Reports an error once, if it is one that stops the GPU's work for good. Returns it. */
CUresult check_fault(CUresult result);

#endif
