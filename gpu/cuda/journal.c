#include "gpu/cuda/journal.h"

#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define BYTES (JOURNAL_SIZE * sizeof(struct page))

HOT struct journal journal;

bool journal_init(void)
{
    journal.pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return journal.pages != MAP_FAILED;
}

void journal_warm(void)
{
    madvise(journal.pages, BYTES, MADV_HUGEPAGE);
    madvise(journal.pages, BYTES, MADV_POPULATE_WRITE);
}

const struct launch *journal_read(void)
{
    static uint64_t last_read;
    struct page *page = &journal.pages[last_read % JOURNAL_SIZE];
    bool whole = atomic_load_explicit(&page->closed, memory_order_acquire) == last_read + 1;
    /* Seldom, as each store takes a cache line from the launching thread. */
    if (!whole || last_read % 1024 == 0)
        atomic_store_explicit(&journal.released, last_read, memory_order_release);
    last_read += whole;
    return whole ? &page->launch : NULL;
}
