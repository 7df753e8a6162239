/* A libcuda whose GPU finishes everything at once, with entry points built like the driver's. It
 * also serves as a libcupti from the future. DRIVER_VERSION sets what it says that it is. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static int context;
__attribute__((visibility("hidden"))) int driver_state;

static int succeed(void)
{
    return 0;
}

#define PLAIN(name) int name(void) __attribute__((alias("succeed")));

#ifdef __x86_64__
#define ENTRY(name)                                                                                \
    __attribute__((visibility("hidden"))) int (*slot_##name)(void) = succeed;                      \
    __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"                    \
            "cmpl $0x321cba00, driver_state(%rip)\njmp *slot_" #name                               \
            "(%rip)\n.fill 100, 1, 0x90");
#else
#define ENTRY PLAIN
#endif

ENTRY(cuLaunchKernel)
ENTRY(cuCtxSynchronize)
ENTRY(cuCtxPopCurrent_v2)
ENTRY(cuCtxPushCurrent_v2)

/* clang-format off */
PLAIN(cuCtxGetDevice) PLAIN(cuDeviceGetAttribute) PLAIN(cuDeviceGetCount) PLAIN(cuDeviceGetName)
PLAIN(cuDevicePrimaryCtxGetState) PLAIN(cuEventQuery) PLAIN(cuFuncGetAttribute) PLAIN(cuGetErrorName)
PLAIN(cuGetErrorString) PLAIN(cuGraphChildGraphNodeGetGraph) PLAIN(cuGraphGetNodes)
PLAIN(cuGraphKernelNodeGetParams_v2) PLAIN(cuGraphMemcpyNodeGetParams) PLAIN(cuGraphNodeGetType)
PLAIN(cuKernelGetAttribute) PLAIN(cuKernelGetName) PLAIN(cuStreamQuery)
PLAIN(cuThreadExchangeStreamCaptureMode)
/* clang-format on */

#define GIVE(name, parameters, statement)                                                          \
    int name parameters                                                                            \
    {                                                                                              \
        statement;                                                                                 \
        return 0;                                                                                  \
    }
#define UNUSED __attribute__((unused))

                            static int version(void)
{
    const char *text = getenv("DRIVER_VERSION");
    return text ? (int)strtol(text, NULL, 10) : 13000;
}

/* clang-format off */
GIVE(cuDriverGetVersion, (int *out), *out = version())
GIVE(cuptiGetVersion, (int *out), *out = 140001)
GIVE(cuCtxGetCurrent, (void **out), *out = &context)
GIVE(cuStreamGetCtx, (UNUSED void *stream, void **out), *out = &context)
GIVE(cuStreamGetId, (void *stream, uint64_t *out), *out = 6 + (uintptr_t)stream)
GIVE(cuStreamIsCapturing, (UNUSED void *stream, int *out), *out = 0)
GIVE(cuDeviceGetUuid_v2, (uint64_t *out), out[0] = out[1] = 0)
GIVE(cuFuncGetName, (const char **out, const char *function), *out = function)
GIVE(cuEventCreate, (struct timespec **out), *out = malloc(sizeof **out))
GIVE(cuEventRecord, (struct timespec *event), clock_gettime(CLOCK_MONOTONIC, event))
GIVE(cuEventElapsedTime, (float *out, struct timespec *a, struct timespec *b),
     *out = (float)(b->tv_sec - a->tv_sec) * 1e3F + (float)(b->tv_nsec - a->tv_nsec) / 1e6F)
/* clang-format on */
