/*
 * A kind is work that takes about the same time at each launch: one kernel at about one size, one
 * sort of copy of about one length, or one graph. Light tracing samples each kind on its own, and
 * takes the launches that it did not time to be like those that it did. Kinds are never freed.
 */
#ifndef GPU_CUDA_KINDS_H
#define GPU_CUDA_KINDS_H

#include <stdatomic.h>

#include "gpu/cuda/api.h"

struct kind {
    /* All that a launching thread touches. Threads race for the last three, which only shifts a
     * sample. */
    _Alignas(64) _Atomic uint64_t key;
    _Atomic uint32_t epoch; /* when a kernel's handle was last known to mean this kernel */
    uint32_t site;
    uint32_t items;            /* a graph's nodes, else 0 */
    _Atomic uint32_t sparsest; /* a limit to the rate, for one that is long or new */
    _Atomic uint32_t untimed;
    _Atomic uint32_t draw;
    _Atomic uint32_t timed;

    _Alignas(64) uint32_t flags;
    uint32_t registers;
    uint32_t shared;
    uint32_t results;
    _Atomic float length;
    uint32_t node_count;
    const uint32_t *nodes; /* a graph's, as sites */
};

#define KIND_LIMIT 49152
#define SIZED_LIMIT 32768 /* past this many kinds, sizes are not told apart */

extern HIDDEN struct kind kinds[KIND_LIMIT];
extern HIDDEN _Atomic uint32_t kind_count;
extern HIDDEN _Atomic uint32_t kind_epoch;

static inline uint64_t kinds_mix(uint64_t a, uint64_t b)
{
    uint64_t mixed = (a ^ a >> 29) * UINT64_C(0x9e3779b97f4a7c15) + b;
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93) | 1;
}

/* Sizes fall into four classes to a doubling. */
static inline uint64_t kinds_key(uint64_t what, uint64_t size)
{
    int shift = 61 - __builtin_clzll(size | 4);
    return kinds_mix(what,
                     RELAXED(kind_count) < SIZED_LIMIT ? (uint64_t)shift << 3 | size >> shift : 0);
}

static inline bool kind_is(struct kind *kind, uint64_t key)
{
    return RELAXED(kind->key) == key && kind->epoch == RELAXED(kind_epoch);
}

struct kind *kinds_kernel(CUfunction function, uint64_t threads, CUdevice device);

/* `which` is a CUpti_ActivityMemcpyKind, or this. */
#define COPY_SET 255
struct kind *kinds_copy(uint8_t which, uint64_t bytes);

/* `signature` tells graphs apart. Copies the nodes. */
struct kind *kinds_graph(uint64_t signature, const uint32_t *nodes, uint32_t count);

/* Code is about to be unloaded, after which a handle may come to mean another kernel. */
void kinds_forget_handles(void);

#endif
