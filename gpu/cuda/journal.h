/* What the program's threads have asked of the GPU, on its way to the collector. Any thread adds to
 * it without a lock; one at a time reads. */
#ifndef GPU_CUDA_JOURNAL_H
#define GPU_CUDA_JOURNAL_H

#include "gpu/cuda/devices.h"
#include "gpu/cuda/kinds.h"

enum launch_type {
    LAUNCH_WORK,
    LAUNCH_HOLD, /* what follows in the stream waits for something outside it */
    LAUNCH_WAIT, /* the thread has waited for all that was launched before `time` */
};

struct launch {
    enum launch_type type;
    uint32_t correlation; /* CUPTI's, if it is tracing this launch; else 0 */
    uint64_t ticket;
    int64_t time;            /* when the call began */
    int64_t blocked;         /* as GPU_BLOCKED; for a wait, its length */
    struct context *context; /* NULL for a call that we have no hook in */
    uint64_t stream;         /* its id; 0 for a wait on the whole context */
    CUstream handle;
    struct kind *kind;
    struct sample *sample;
    uint32_t site;
    uint32_t blocked_in;
    uint32_t shared;
    uint64_t bytes;
    uint64_t grid;
    uint64_t block;
    struct origin origin;
};

/* Copies a launch and gives it a ticket. Returns the copy, or NULL if the journal is full. */
struct launch *journal_open(const struct launch *launch);
void journal_close(struct launch *copy);

/* The next launch, which is valid until the next call; NULL if there is none yet. */
const struct launch *journal_read(void);

#endif
