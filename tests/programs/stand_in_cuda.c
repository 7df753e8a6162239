/*
 * A libcuda with entry points built like the driver's. Its streams run their work in order, by the
 * clock. A function is its name, and runs for as many microseconds as it asks for bytes of shared
 * memory; "bad" faults. Any use of a destroyed stream or event aborts.
 *
 * It also serves as a libcupti from the future. DRIVER_VERSION sets what it says that it is.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* its functions are found by name */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700
};

struct stream {
    uint64_t id;
    _Atomic bool destroyed;
    _Atomic int64_t idle_from;
};

struct event {
    int64_t time;
    int context;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct stream legacy = {.id = 7};
static _Atomic uint64_t last_id = 7;
static _Atomic int64_t all_idle_from;
static _Atomic int64_t fault_time;
static _Atomic int context = 1;
__attribute__((visibility("hidden"))) int driver_state;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int status(void)
{
    return fault_time && now() >= fault_time ? ILLEGAL_ADDRESS : 0;
}

static int await(int64_t time)
{
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){time / 1000000000, time % 1000000000}, NULL);
    return status();
}

static int ask(int64_t time)
{
    return status() ? status() : time > now() ? NOT_READY : 0;
}

static struct stream *find(struct stream *handle)
{
    static __thread struct stream own;
    if ((uintptr_t)handle == 2 && !own.id)
        own.id = ++last_id;
    if ((uintptr_t)handle > 2 && handle->destroyed)
        abort();
    return (uintptr_t)handle > 2 ? handle : (uintptr_t)handle == 2 ? &own : &legacy;
}

static struct event *check(struct event *event)
{
    if (event->context != context)
        abort();
    return event;
}

/* Returns when the work will end. */
static int64_t enqueue(struct stream *handle, int64_t length)
{
    struct stream *stream = find(handle);
    pthread_mutex_lock(&lock);
    int64_t time = now();
    time = (stream->idle_from > time ? stream->idle_from : time) + length;
    stream->idle_from = time;
    all_idle_from = time > all_idle_from ? time : all_idle_from;
    pthread_mutex_unlock(&lock);
    return time;
}

static int launch(const char *name, int microseconds, struct stream *stream)
{
    if (status())
        return status();
    int64_t end = enqueue(stream, microseconds * INT64_C(1000));
    if (strcmp(name, "bad") == 0)
        fault_time = end - 1;
    return getenv("CUDA_LAUNCH_BLOCKING") ? await(end) : 0;
}

static void end_context(void)
{
    context++;
    legacy.id = ++last_id;
    legacy.idle_from = all_idle_from = fault_time = 0;
}

static int version(void)
{
    const char *text = getenv("DRIVER_VERSION");
    return text ? (int)strtol(text, NULL, 10) : 13000;
}

static void *context_handle(void)
{
    static char handles[2];
    return &handles[context % 2];
}

#define PLAIN(name, parameters, result)                                                            \
    int name parameters                                                                            \
    {                                                                                              \
        return result;                                                                             \
    }

#ifdef __x86_64__
#define ENTRY(name, parameters, result)                                                            \
    static PLAIN(do_##name, parameters, result)                                                    \
        __attribute__((visibility("hidden"))) void *slot_##name = (void *)do_##name;               \
    __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"                    \
            "cmpl $0x321cba00, driver_state(%rip)\njmp *slot_" #name                               \
            "(%rip)\n.fill 100, 1, 0x90");
#else
#define ENTRY PLAIN
#endif

#define NOTHING(name) PLAIN(name, (void), 0)
#define GIVE(name, parameters, ...) PLAIN(name, parameters, (__VA_ARGS__, 0))

/* clang-format off */
ENTRY(cuLaunchKernel, (const char *name, int a, int b, int c, int d, int e, int f, int shared, void *stream),
      launch(name, shared, stream))
ENTRY(cuCtxSynchronize, (void), await(fault_time ? fault_time : all_idle_from))
ENTRY(cuStreamSynchronize, (void *stream), await(find(stream)->idle_from))
ENTRY(cuStreamDestroy_v2, (struct stream *stream), atomic_exchange(&stream->destroyed, true))
ENTRY(cuCtxDestroy_v2, (void), (end_context(), 0))
ENTRY(cuMemAlloc_v2, (uint64_t *out), (*out = ++last_id, 0))
ENTRY(cuMemCreate, (uint64_t *out), (*out = ++last_id, 0))
ENTRY(cuMemRelease, (void), 0) ENTRY(cuMemMap, (void), 0) ENTRY(cuMemUnmap, (void), 0)
ENTRY(cuCtxPopCurrent_v2, (void), 0) ENTRY(cuCtxPushCurrent_v2, (void), 0)

NOTHING(cuCtxGetDevice) NOTHING(cuDeviceGetAttribute) NOTHING(cuDeviceGetCount) NOTHING(cuDeviceGetName)
NOTHING(cuDevicePrimaryCtxGetState) NOTHING(cuFuncGetAttribute) NOTHING(cuGetErrorName)
NOTHING(cuGetErrorString) NOTHING(cuGraphChildGraphNodeGetGraph) NOTHING(cuGraphGetNodes)
NOTHING(cuGraphKernelNodeGetParams_v2) NOTHING(cuGraphMemcpyNodeGetParams) NOTHING(cuGraphNodeGetType)
NOTHING(cuKernelGetAttribute) NOTHING(cuKernelGetName) NOTHING(cuThreadExchangeStreamCaptureMode)

PLAIN(cuStreamQuery, (void *stream), ask(find(stream)->idle_from))
PLAIN(cuEventQuery, (void *event), ask(check(event)->time))
GIVE(cuDriverGetVersion, (int *out), *out = version())
GIVE(cuptiGetVersion, (int *out), *out = 140001)
GIVE(cuCtxGetCurrent, (void **out), *out = context_handle())
GIVE(cuStreamCreate, (struct stream **out), *out = calloc(1, sizeof **out), (*out)->id = ++last_id)
GIVE(cuStreamGetCtx, (void *stream, void **out), *out = context_handle())
GIVE(cuStreamGetId, (void *stream, uint64_t *out), *out = find(stream)->id)
GIVE(cuStreamIsCapturing, (void *stream, int *out), *out = 0)
GIVE(cuDeviceGetUuid_v2, (uint64_t *out), out[0] = out[1] = 0)
GIVE(cuFuncGetName, (const char **out, const char *function), *out = function)
GIVE(cuEventCreate, (struct event **out), *out = malloc(sizeof **out), (*out)->context = context)
GIVE(cuEventRecord, (void *event, void *stream), check(event)->time = enqueue(stream, 0))
GIVE(cuEventElapsedTime, (float *out, void *from, void *to), *out = (float)(check(to)->time - check(from)->time) / 1e6F)
    /* clang-format on */
