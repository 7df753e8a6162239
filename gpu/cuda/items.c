#include "gpu/cuda/items.h"

#include <string.h>

static struct item_totals totals;
static int64_t busy[DEVICE_LIMIT];

static void report(const struct launch *launch, const struct work *work, uint32_t site,
                   uint32_t nodes)
{
    uint64_t submitted = launch->time ? (uint64_t)launch->time : work->start;
    uint64_t start = work->start > submitted ? work->start : submitted;
    uint32_t threads = (uint32_t)gpu_extent_size(work->block);
    uint64_t field[GPU_FIELDS] = {
        [GPU_SITE] = site,
        [GPU_DEVICE] = launch->context ? launch->context->site : device_site(work->device),
        [GPU_QUEUE] = launch->context ? launch->stream : work->stream,
        [GPU_TICKET] = launch->ticket,
        [GPU_SUBMITTED] = submitted,
        [GPU_WAIT] = start - submitted,
        [GPU_LENGTH] = work->end - work->start,
        [GPU_BYTES] = work->bytes,
        [GPU_FLAGS] = work->flags,
        [GPU_THREAD] = launch->origin.thread,
        [GPU_BLOCKED] = (uint64_t)launch->blocked,
        [GPU_BLOCKED_IN] = launch->blocked ? launch->blocked_in : 0,
        [GPU_NODES] = nodes,
        [GPU_GRID] = work->grid,
        [GPU_BLOCK] = work->block,
        [GPU_REGISTERS] = work->registers,
        [GPU_SHARED] = work->shared,
        [GPU_OCCUPANCY] = device_occupancy(work->device, threads, work->registers, work->shared)};
    backend->record(RECORD_GPU_ITEM, field, GPU_FIELDS, launch->origin.zones,
                    launch->origin.depth * sizeof *launch->origin.zones);

    int64_t *sum = &busy[work->device % DEVICE_LIMIT];
    *sum += (int64_t)field[GPU_LENGTH];
    totals.busy = *sum > totals.busy ? *sum : totals.busy;
    if (launch->kind && launch->kind->flags & GPU_GRAPH)
        totals.nodes += nodes ? nodes : 1;
    else
        totals.launches++;
}

void items_traced(const struct launch *launch, const struct work *work)
{
    static const struct launch unknown;
    report(launch ? launch : &unknown, work, backend->site(SITE_GPU, work->name, "", 0), 0);
}

void items_estimated(const struct launch *launch, int64_t start, int64_t end, uint32_t how)
{
    const struct kind *kind = launch->kind;
    report(launch,
           &(struct work){.start = (uint64_t)start,
                          .end = (uint64_t)end,
                          .device = (uint32_t)launch->context->device,
                          .flags = kind->flags | how,
                          .bytes = launch->bytes,
                          .grid = launch->grid,
                          .block = launch->block,
                          .registers = kind->registers,
                          .shared = kind->shared + launch->shared},
           launch->site, kind->node_count);
    for (uint32_t i = 0; i < kind->node_count; i++)
        backend->count(kind->nodes[i], 1);
}

struct item_totals items_take_totals(void)
{
    struct item_totals taken = totals;
    totals = (struct item_totals){0};
    memset(busy, 0, sizeof busy);
    return taken;
}
