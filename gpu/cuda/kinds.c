#include "gpu/cuda/kinds.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/decode.h"

#define TABLE_BITS 16
#define TABLE_SIZE (1U << TABLE_BITS)
#define NODE_LIMIT (4U << 20)

/* The kinds lie together, so that those in use take few pages. */
static _Atomic uint16_t places[TABLE_SIZE];
struct kind kinds[KIND_LIMIT];
HOT _Atomic uint32_t kind_count = 1;
HOT _Atomic uint32_t kind_epoch = 1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static inline _Atomic uint16_t *place_of(uint64_t key)
{
    uint32_t at = (uint32_t)(key >> (64 - TABLE_BITS));
    while (places[at] && RELAXED(kinds[places[at]].key) != key)
        at = (at + 1) % TABLE_SIZE;
    return &places[at];
}

/* NULL if it has yet to be described. */
static inline struct kind *look_up(uint64_t key)
{
    struct kind *kind = &kinds[*place_of(key)];
    return kind_is(kind, key) ? kind : NULL;
}

/* Past the limit, every new kind is the first, which counts under "(other)". */
static struct kind *describe(uint64_t key, const struct kind *description)
{
    pthread_mutex_lock(&lock);
    _Atomic uint16_t *place = place_of(key);
    if (!*place && kind_count < KIND_LIMIT) {
        kinds[kind_count].key = key;
        *place = (uint16_t)kind_count++;
    }
    struct kind *kind = &kinds[*place];
    if (kind == kinds) {
        kind->site = SITE_OTHER;
    } else {
        if (kind->site != description->site)
            kind->timed = kind->results = 0;
        kind->site = description->site;
        kind->flags = description->flags;
        kind->registers = description->registers;
        kind->shared = description->shared;
        kind->nodes = description->nodes;
        kind->items = kind->node_count = description->node_count;
        kind->epoch = kind_epoch;
    }
    pthread_mutex_unlock(&lock);
    return kind;
}

/* The runtime passes a CUkernel where the driver's calls say CUfunction. */
static struct kind *describe_kernel(uint64_t key, CUfunction function, CUdevice device)
{
    static const CUfunction_attribute wanted[] = {CU_FUNC_ATTRIBUTE_NUM_REGS,
                                                  CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES};
    int values[2] = {0};
    const char *name = UNNAMED_KERNEL;
    bool in_library = api.cuFuncGetName && api.cuFuncGetName(&name, function) &&
                      api.cuKernelGetName(&name, (CUkernel)function) == CUDA_SUCCESS;
    for (int i = 0; i < 2; i++) {
        if (in_library)
            api.cuKernelGetAttribute(&values[i], wanted[i], (CUkernel)function, device);
        else
            api.cuFuncGetAttribute(&values[i], wanted[i], function);
    }
    name = name ? name : UNNAMED_KERNEL;
    return describe(key, &(struct kind){.site = backend->site(SITE_GPU, name, "", 0),
                                        .flags = decode_kernel_flags(name),
                                        .registers = (uint32_t)values[0],
                                        .shared = (uint32_t)values[1]});
}

struct kind *kinds_kernel(CUfunction function, uint64_t threads, CUdevice device)
{
    uint64_t key = kinds_key((uintptr_t)function, threads);
    struct kind *kind = look_up(key);
    return kind ? kind : describe_kernel(key, function, device);
}

struct kind *kinds_copy(uint8_t which, uint64_t bytes)
{
    uint64_t key = kinds_key(which, bytes);
    struct kind *kind = look_up(key);
    const char *name = which == COPY_SET ? MEMSET_NAME : decode_copy_name(which);
    return kind ? kind
                : describe(key, &(struct kind){.site = backend->site(SITE_GPU, name, "", 0),
                                               .flags = GPU_COPY});
}

struct kind *kinds_graph(uint64_t signature, const uint32_t *nodes, uint32_t count)
{
    static _Atomic uint32_t graphs;
    static _Atomic uint64_t nodes_kept;
    uint64_t key = kinds_mix(signature, UINT64_MAX);
    if (*place_of(key))
        return &kinds[*place_of(key)];
    bool room =
        count && kind_count < KIND_LIMIT && atomic_fetch_add(&nodes_kept, count) < NODE_LIMIT;
    uint32_t *copy = room ? malloc(count * sizeof *copy) : NULL;
    char name[48] = "graph (nodes unknown)";
    if (copy) {
        memcpy(copy, nodes, count * sizeof *copy);
        snprintf(name, sizeof name, "graph %u, %u node%s", ++graphs, count, count == 1 ? "" : "s");
    }
    return describe(key, &(struct kind){.site = backend->site(SITE_GPU, name, "", 0),
                                        .flags = GPU_GRAPH,
                                        .nodes = copy,
                                        .node_count = copy ? count : 0});
}

void kinds_forget_handles(void)
{
    kind_epoch++;
}
