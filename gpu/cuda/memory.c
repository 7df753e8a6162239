#include "gpu/cuda/memory.h"

#include <stdio.h>

#include "gpu/cuda/calls.h"
#include "gpu/cuda/entry.h"
#include "gpu/cuda/handles.h"

/* Each value is a size times DEVICE_LIMIT, plus the device. */
static struct handles allocations = HANDLES_INITIALIZER;
static _Atomic int64_t held[DEVICE_LIMIT];

static void plot(uint32_t device)
{
    if (rules.state < GPU_STATE_LIGHT)
        return;
    char name[64];
    snprintf(name, sizeof name, "GPU%u bytes%s", device, rules.late ? " since attach" : "");
    uint64_t field[PLOT_FIELDS] = {[PLOT_SITE] = backend->site(SITE_PLOT, name, "", 0),
                                   [PLOT_BITS] = bits_from_double((double)held[device])};
    backend->record(RECORD_PLOT, field, PLOT_FIELDS, NULL, 0);
}

void memory_plot_all(void)
{
    for (uint32_t device = 0; device < DEVICE_LIMIT; device++)
        if (held[device])
            plot(device);
}

static void note_free(uint64_t handle)
{
    uint64_t value = handles_take(&allocations, handle).number;
    held[value % DEVICE_LIMIT] -= (int64_t)(value / DEVICE_LIMIT);
    if (value)
        plot(value % DEVICE_LIMIT);
}

static void note_allocation(uint64_t handle, uint64_t size, const CUmemLocation *location)
{
    CUdevice device = location ? location->id : 0;
    if (location ? location->type != CU_MEM_LOCATION_TYPE_DEVICE : api.cuCtxGetDevice(&device))
        return;
    note_free(handle); /* if it went with a context or a graph */
    uint32_t index = (uint32_t)device % DEVICE_LIMIT;
    handles_put(&allocations, handle, (union handle_value){.number = size * DEVICE_LIMIT + index});
    held[index] += (int64_t)size;
    plot(index);
    if (rules.zones)
        backend->value((double)size);
}

#define ALLOCATE(symbol, parameters, arguments, size, location)                                    \
    HOOK(symbol, parameters)                                                                       \
    {                                                                                              \
        static uint32_t site;                                                                      \
        zt_zone zone = call_zone(&site, #symbol);                                                  \
        CUresult result = real_##symbol arguments;                                                 \
        if (result == CUDA_SUCCESS)                                                                \
            note_allocation(*out, size, location);                                                 \
        backend->end(zone);                                                                        \
        return check_fault(result);                                                                \
    }

/* Noted first, as another thread may be given the same address at once. */
#define FREE(symbol, parameters, arguments)                                                        \
    HOOK(symbol, parameters)                                                                       \
    {                                                                                              \
        static uint32_t site;                                                                      \
        zt_zone zone = call_zone(&site, #symbol);                                                  \
        note_free(handle);                                                                         \
        CUresult result = real_##symbol arguments;                                                 \
        backend->end(zone);                                                                        \
        return check_fault(result);                                                                \
    }

/* clang-format off */
ALLOCATE(cuMemAlloc_v2, (uint64_t *out, size_t n), (out, n), n, NULL)
ALLOCATE(cuMemAllocManaged, (uint64_t *out, size_t n, unsigned flags), (out, n, flags), n, NULL)
ALLOCATE(cuMemAllocPitch_v2, (uint64_t *out, size_t *pitch, size_t width, size_t height, unsigned element),
         (out, pitch, width, height, element), *pitch * height, NULL)
ALLOCATE(cuMemAllocAsync, (uint64_t *out, size_t n, CUstream s), (out, n, s), n, NULL)
ALLOCATE(cuMemAllocAsync_ptsz, (uint64_t *out, size_t n, CUstream s), (out, n, s), n, NULL)
ALLOCATE(cuMemAllocFromPoolAsync, (uint64_t *out, size_t n, void *pool, CUstream s), (out, n, pool, s), n, NULL)
ALLOCATE(cuMemAllocFromPoolAsync_ptsz, (uint64_t *out, size_t n, void *pool, CUstream s), (out, n, pool, s), n, NULL)
ALLOCATE(cuMemCreate, (uint64_t *out, size_t n, const CUmemAllocationProp *kind, uint64_t flags),
         (out, n, kind, flags), n, &kind->location)
FREE(cuMemFree_v2, (uint64_t handle), (handle))
FREE(cuMemFreeAsync, (uint64_t handle, CUstream s), (handle, s))
FREE(cuMemFreeAsync_ptsz, (uint64_t handle, CUstream s), (handle, s))
FREE(cuMemRelease, (uint64_t handle), (handle))
/* clang-format on */
