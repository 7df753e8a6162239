#include "gpu/cuda/journal.h"

#include <stddef.h>
#include <string.h>

/* Over a tenth of a second at the driver's highest rate. */
#define ENTRIES 32768

static struct entry {
    _Alignas(64) struct launch launch;
    _Atomic uint64_t closed; /* the ticket of the launch that is whole */
} entries[ENTRIES];

static _Alignas(64) _Atomic uint64_t opened;
static _Alignas(64) _Atomic uint64_t released; /* tickets up to this may be written over */
static uint64_t last_read;

struct launch *journal_open(const struct launch *launch)
{
    uint64_t before = RELAXED(opened);
    do {
        /* Pairs with the store in journal_read(). */
        if ((int64_t)(before - atomic_load_explicit(&released, memory_order_acquire)) >= ENTRIES)
            return NULL;
    } while (!atomic_compare_exchange_weak(&opened, &before, before + 1));
    struct launch *copy = &entries[before % ENTRIES].launch;
    memcpy(copy, launch, offsetof(struct launch, origin));
    copy->ticket = before + 1;
    prefetch_for_writing(&entries[(before + 2) % ENTRIES], sizeof *entries);
    return copy;
}

void journal_close(struct launch *copy)
{
    uint64_t ticket = copy->ticket;
    /* Pairs with the load in journal_read(). */
    atomic_store_explicit(&((struct entry *)copy)->closed, ticket, memory_order_release);
}

const struct launch *journal_read(void)
{
    struct entry *entry = &entries[last_read % ENTRIES];
    bool whole = atomic_load_explicit(&entry->closed, memory_order_acquire) == last_read + 1;
    /* Seldom, as each store takes a cache line from the launching thread. */
    if (!whole || last_read % 1024 == 0)
        atomic_store_explicit(&released, last_read, memory_order_release);
    last_read += whole;
    return whole ? &entry->launch : NULL;
}
