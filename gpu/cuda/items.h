/* Reports GPU work that has finished. Only the collector calls these. */
#ifndef GPU_CUDA_ITEMS_H
#define GPU_CUDA_ITEMS_H

#include "gpu/cuda/decode.h"
#include "gpu/cuda/journal.h"

/* From CUPTI's record, with times on our clock. `launch` may be NULL. */
void items_traced(const struct launch *launch, const struct work *work);

/* From the launch alone. `how` is GPU_SAMPLED or GPU_INFERRED. */
void items_estimated(const struct launch *launch, int64_t start, int64_t end, uint32_t how);

struct item_totals {
    uint64_t launches;
    uint64_t nodes; /* that ran as parts of graphs */
    int64_t busy;   /* on the busiest device, with overlapping work counted twice */
};

/* Of what was reported since the last call. */
struct item_totals items_take_totals(void);

#endif
