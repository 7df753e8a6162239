/* What the program's threads have asked of the GPU, on its way to the collector. Any thread adds to
 * it without a lock; one at a time reads. */
#ifndef GPU_CUDA_JOURNAL_H
#define GPU_CUDA_JOURNAL_H

#include "gpu/cuda/devices.h"
#include "gpu/cuda/kinds.h"

enum launch_type {
    LAUNCH_WORK,
    LAUNCH_BEGUN, /* only takes the ticket for work that follows */
    LAUNCH_HOLD,  /* what follows in the stream waits for something outside it */
    LAUNCH_WAIT,  /* the thread has waited for all that was launched before `time` */
};

struct launch {
    uint64_t ticket;
    enum launch_type type;
    uint32_t correlation;    /* CUPTI's, if it is tracing this launch; else 0 */
    int64_t time;            /* when the call began */
    int64_t blocked;         /* as GPU_BLOCKED; for a wait, its length */
    struct context *context; /* NULL for a call that we have no hook in */
    uint64_t stream;         /* its id; 0 for a wait on the whole context */
    CUstream handle;
    struct kind *kind;
    struct sample *sample;
    uint16_t site;
    uint16_t blocked_in;
    uint32_t shared;
    uint64_t bytes;
    uint64_t grid;
    uint64_t block;
    struct origin origin;
};

/* Over a tenth of a second at the driver's highest rate. */
#define JOURNAL_SIZE 32768

struct page {
    _Alignas(64) _Atomic uint64_t closed; /* the ticket of the launch that is whole */
    struct launch launch;
};

struct journal {
    _Atomic uint64_t opened;
    _Atomic uint64_t released; /* tickets up to this may be written over */
    struct page *pages;
};

extern HIDDEN struct journal journal;

/* False if there is no memory for it. */
bool journal_init(void);

/* Touches the memory, so that no launch has to be the first. */
void journal_warm(void);

/* Gives a launch its ticket, and returns the page to put it on; NULL if the journal is full. */
static inline struct page *journal_open(uint64_t *ticket)
{
    uint64_t before = RELAXED(journal.opened);
    do {
        /* Pairs with the store in journal_read(). */
        if ((int64_t)(before - atomic_load_explicit(&journal.released, memory_order_acquire)) >=
            JOURNAL_SIZE)
            return NULL;
    } while (!atomic_compare_exchange_weak(&journal.opened, &before, before + 1));
    *ticket = before + 1;
    return &journal.pages[before % JOURNAL_SIZE];
}

/* Pairs with the load in journal_read(). */
static inline void journal_close(struct page *page, uint64_t ticket)
{
    atomic_store_explicit(&page->closed, ticket, memory_order_release);
    prefetch_for_writing(&journal.pages[ticket % JOURNAL_SIZE], 128);
}

/* The next launch, which is valid until the next call; NULL if there is none yet. */
const struct launch *journal_read(void);

#endif
