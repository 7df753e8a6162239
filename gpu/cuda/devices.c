#include "gpu/cuda/devices.h"

#include <cuda_occupancy.h>
#include <pthread.h>
#include <stdlib.h>

#include "gpu/cuda/timing.h"

struct context *_Atomic contexts;

uint32_t device_site(uint32_t device)
{
    static _Atomic uint32_t sites[DEVICE_LIMIT];
    if (device >= DEVICE_LIMIT)
        return SITE_OTHER;
    if (sites[device])
        return sites[device];
    char name[128] = "GPU";
    api.cuDeviceGetName(name, sizeof name, (CUdevice)device);

    CUuuid id;
    char uuid[UUID_TEXT_SIZE] = "";
    if (api.cuDeviceGetUuid_v2(&id, (CUdevice)device) == CUDA_SUCCESS)
        module_uuid((const uint8_t *)id.bytes, uuid);
    sites[device] = backend->site(SITE_DEVICE, name, uuid, device);
    return sites[device];
}

static struct context *look_up(CUcontext handle)
{
    struct context *context = contexts;
    while (context && context->handle != handle)
        context = context->next;
    return context;
}

struct context *context_find(CUcontext handle)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct context *context = handle ? look_up(handle) : NULL;
    if (context || !handle || api.cuCtxPushCurrent_v2(handle))
        return context;
    CUdevice device = 0;
    api.cuCtxGetDevice(&device);
    api.cuCtxPopCurrent_v2(&(CUcontext){0});
    uint32_t site = device_site((uint32_t)device);

    pthread_mutex_lock(&lock);
    if (!(context = look_up(handle)) && !(context = look_up(NULL)) &&
        (context = calloc(1, sizeof *context))) {
        context->timing = timing_new();
        context->next = contexts;
        contexts = context;
    }
    if (context) {
        context->device = device;
        context->site = site;
        context->handle = handle;
    }
    pthread_mutex_unlock(&lock);
    return context;
}

static int attribute(uint32_t device, CUdevice_attribute which)
{
    int value = 0;
    api.cuDeviceGetAttribute(&value, which, (CUdevice)device);
    return value;
}

#define ATTRIBUTE(name) attribute(device, CU_DEVICE_ATTRIBUTE_##name)

/* Only the collector calls this. */
uint32_t device_occupancy(uint32_t device, uint32_t threads, uint32_t registers, uint32_t shared)
{
    static cudaOccDeviceProp limits[DEVICE_LIMIT];
    if (device >= DEVICE_LIMIT || !threads || !registers)
        return 0;
    cudaOccDeviceProp *limit = &limits[device];
    if (!limit->warpSize)
        *limit = (cudaOccDeviceProp){
            .computeMajor = ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR),
            .computeMinor = ATTRIBUTE(COMPUTE_CAPABILITY_MINOR),
            .maxThreadsPerBlock = ATTRIBUTE(MAX_THREADS_PER_BLOCK),
            .maxThreadsPerMultiprocessor = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR),
            .regsPerBlock = ATTRIBUTE(MAX_REGISTERS_PER_BLOCK),
            .regsPerMultiprocessor = ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR),
            .warpSize = ATTRIBUTE(WARP_SIZE),
            .sharedMemPerBlock = (size_t)ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK),
            .sharedMemPerMultiprocessor = (size_t)ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
            .numSms = ATTRIBUTE(MULTIPROCESSOR_COUNT),
            .sharedMemPerBlockOptin = (size_t)ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
            .reservedSharedMemPerBlock = (size_t)ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK)};
    cudaOccFuncAttributes kernel = {.maxThreadsPerBlock = limit->maxThreadsPerBlock,
                                    .numRegs = (int)registers,
                                    .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                    .maxDynamicSharedSizeBytes = shared,
                                    .numBlockBarriers = 1};
    cudaOccDeviceState state = {.cacheConfig = CACHE_PREFER_NONE,
                                .carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, limit, &kernel, &state, (int)threads,
                                                shared))
        return 0;
    uint64_t warp = (uint64_t)limit->warpSize;
    uint64_t resident =
        (uint64_t)result.activeBlocksPerMultiprocessor * ((threads + warp - 1) / warp * warp);
    return (uint32_t)(resident * 1000000 / (uint64_t)limit->maxThreadsPerMultiprocessor);
}
