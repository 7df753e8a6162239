#include "gpu/cuda/memory.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/cuda/calls.h"
#include "gpu/cuda/entry.h"
#include "gpu/cuda/handles.h"

struct allocation {
    uint64_t size;
    uint32_t device;
    struct context *owner; /* that it ends with, in this life of it; or NULL */
    uint32_t life;
    _Atomic uint32_t holders; /* its handle and its mappings */
};

static struct handles allocations = HANDLES_INITIALIZER;
static struct handles mappings = HANDLES_INITIALIZER;
static _Atomic int64_t held[DEVICE_LIMIT];

static void plot(uint32_t device)
{
    if (rules.state < GPU_STATE_LIGHT)
        return;
    char name[64];
    snprintf(name, sizeof name, "GPU%u bytes%s", device, rules.late ? " since attach" : "");
    module_plot(name, (double)held[device]);
}

void memory_plot_all(void)
{
    for (uint32_t device = 0; device < DEVICE_LIMIT; device++)
        if (held[device])
            plot(device);
}

static void end_with(union handle_value value, void *data)
{
    const struct allocation *allocation = value.pointer;
    const struct context *context = data;
    if (allocation->owner == context && allocation->life + 1 == context->life)
        backend->freed(module_pool(allocation->device), (uintptr_t)allocation);
}

void memory_forget(struct context *context)
{
    handles_visit(&allocations, end_with, context);
    int64_t bytes = atomic_exchange(&context->bytes, 0);
    uint32_t device = (uint32_t)context->device % DEVICE_LIMIT;
    held[device] -= bytes;
    if (bytes)
        plot(device);
}

static void account(const struct allocation *allocation, int64_t change)
{
    if (allocation->owner && allocation->life != allocation->owner->life)
        return;
    if (allocation->owner)
        allocation->owner->bytes += change;
    held[allocation->device] += change;
    plot(allocation->device);
    if (change < 0)
        backend->freed(module_pool(allocation->device), (uintptr_t)allocation);
    else if (rules.zones)
        backend->allocated(module_pool(allocation->device), (uintptr_t)allocation, (uint64_t)change,
                           1);
}

/* Returns the size of what was held, or 0. */
static uint64_t let_go(struct handles *table, uint64_t handle)
{
    struct allocation *allocation = handles_take(table, handle).pointer;
    uint64_t size = allocation ? allocation->size : 0;
    if (allocation && !--allocation->holders) {
        account(allocation, -(int64_t)size);
        free(allocation);
    }
    return size;
}

/* With no `location`, it is on the current context's device. */
static void note_allocation(uint64_t handle, uint64_t size, const CUmemLocation *location,
                            bool owned)
{
    CUdevice device = location ? location->id : 0;
    if (location ? location->type != CU_MEM_LOCATION_TYPE_DEVICE : api.cuCtxGetDevice(&device))
        return;
    let_go(&allocations, handle); /* if it went with a context or a graph */
    CUcontext current = NULL;
    if (owned)
        api.cuCtxGetCurrent(&current);
    struct context *owner = context_find(current);
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return;
    *allocation = (struct allocation){size, (uint32_t)device % DEVICE_LIMIT, owner,
                                      owner ? owner->life : 0, 1};
    account(allocation, (int64_t)size);
    handles_put(&allocations, handle, (union handle_value){.pointer = allocation});
    if (rules.zones)
        backend->value((double)size);
}

#define ALLOCATE(symbol, parameters, arguments, ...)                                               \
    HOOK(symbol, parameters)                                                                       \
    {                                                                                              \
        static uint32_t site;                                                                      \
        zt_zone zone = call_zone(&site, #symbol);                                                  \
        CUresult result = real_##symbol arguments;                                                 \
        if (result == CUDA_SUCCESS)                                                                \
            note_allocation(*out, __VA_ARGS__);                                                    \
        backend->end(zone);                                                                        \
        return check_fault(result);                                                                \
    }

/* Noted first, as another thread may be given the same address at once. */
#define FREE(symbol, parameters, arguments)                                                        \
    HOOK(symbol, parameters)                                                                       \
    {                                                                                              \
        static uint32_t site;                                                                      \
        zt_zone zone = call_zone(&site, #symbol);                                                  \
        let_go(&allocations, handle);                                                              \
        CUresult result = real_##symbol arguments;                                                 \
        backend->end(zone);                                                                        \
        return check_fault(result);                                                                \
    }

/* clang-format off */
ALLOCATE(cuMemAlloc_v2, (uint64_t *out, size_t n), (out, n), n, NULL, true)
ALLOCATE(cuMemAllocManaged, (uint64_t *out, size_t n, unsigned flags), (out, n, flags), n, NULL, true)
ALLOCATE(cuMemAllocPitch_v2, (uint64_t *out, size_t *pitch, size_t width, size_t height, unsigned element),
         (out, pitch, width, height, element), *pitch * height, NULL, true)
ALLOCATE(cuMemAllocAsync, (uint64_t *out, size_t n, CUstream s), (out, n, s), n, NULL, false)
ALLOCATE(cuMemAllocAsync_ptsz, (uint64_t *out, size_t n, CUstream s), (out, n, s), n, NULL, false)
ALLOCATE(cuMemAllocFromPoolAsync, (uint64_t *out, size_t n, void *pool, CUstream s), (out, n, pool, s), n, NULL, false)
ALLOCATE(cuMemAllocFromPoolAsync_ptsz, (uint64_t *out, size_t n, void *pool, CUstream s), (out, n, pool, s), n, NULL, false)
ALLOCATE(cuMemCreate, (uint64_t *out, size_t n, const CUmemAllocationProp *kind, uint64_t flags),
         (out, n, kind, flags), n, &kind->location, false)
FREE(cuMemFree_v2, (uint64_t handle), (handle))
FREE(cuMemFreeAsync, (uint64_t handle, CUstream s), (handle, s))
FREE(cuMemFreeAsync_ptsz, (uint64_t handle, CUstream s), (handle, s))
FREE(cuMemRelease, (uint64_t handle), (handle))
/* clang-format on */

/* Memory from cuMemCreate stays until it is both released and unmapped. */
HOOK(cuMemMap, (uint64_t address, size_t size, size_t offset, uint64_t handle, uint64_t flags))
{
    CUresult result = real_cuMemMap(address, size, offset, handle, flags);
    struct allocation *allocation = result ? NULL : handles_get(&allocations, handle).pointer;
    if (allocation) {
        allocation->holders++;
        handles_put(&mappings, address, (union handle_value){.pointer = allocation});
    }
    return result;
}

HOOK(cuMemUnmap, (uint64_t address, size_t size))
{
    for (uint64_t done = 0, each = 1; each && done < size; done += each)
        each = let_go(&mappings, address + done);
    return real_cuMemUnmap(address, size);
}
