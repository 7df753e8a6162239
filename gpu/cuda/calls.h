/* What a hook does on the program's own thread, around a call that launches work or waits for it.
 */
#ifndef GPU_CUDA_CALLS_H
#define GPU_CUDA_CALLS_H

#include "gpu/cuda/journal.h"

/* Written by the collector, but for the last three. */
struct call_rules {
    _Atomic uint32_t state; /* GPU_STATE_OFF while nobody is watching */
    _Atomic uint32_t rate;  /* under light tracing, time 1 launch of a kind in this many */
    _Atomic int64_t pace;   /* nanoseconds of a thread's time that pay for a sample; 0 if the user
                               chose the rate */
    _Atomic bool zones;     /* blocking calls are zones, watched or not */
    _Atomic bool late;      /* a graph capture may have begun before the hooks were in */
    _Atomic uint32_t epoch; /* raised when a stream or a context ends */
    _Atomic int captures;
    _Atomic bool faulted;
};

extern struct call_rules rules;

struct call {
    struct launch launch;
    bool may_block;
};

/* Each returns false if the call is to go straight to the driver; else call_end() must follow. */
bool call_kernel(struct call *call, CUstream stream, CUfunction function, uint64_t grid,
                 uint64_t block, uint32_t shared);
bool call_graph(struct call *call, CUstream stream, CUgraphExec graph);
bool call_copy(struct call *call, CUstream stream, uint8_t which, uint64_t bytes,
               bool asynchronous);
bool call_hold(struct call *call, CUstream stream);
CUresult call_end(struct call *call, CUresult result);

/* A zone around a call that may block. `site` is the hook's own, and starts as 0. */
zt_zone call_zone(uint32_t *site, const char *symbol);

/* When a wait begins; 0 if waits are not being followed. */
int64_t call_wait_begin(void);

/* Each tells of a wait that has ended. `handle` NULL is the current context. */
void call_waited(int64_t began, CUresult result);
void call_waited_for_stream(int64_t began, CUresult result, CUstream stream);
void call_waited_for_context(int64_t began, CUresult result, CUcontext handle);

/* From CUPTI, inside the driver: this thread's launch has that correlation id. */
void call_correlate(uint32_t correlation);

/* Reports an error once, if it is one that stops the GPU's work for good. Returns it. */
CUresult call_check_fault(CUresult result);

bool call_captured(CUstream stream);

/* For a launch that there is no room to follow: counts it, and the loss of its times. */
void calls_count_untimed(const struct launch *launch);

/* When the oldest copy that is still in the driver began, or INT64_MAX. */
int64_t calls_copying_since(void);

/* How long launches have lately spent in the driver under full tracing, on average; 0 if unknown.
 */
int64_t calls_traced_time(void);

#endif
