/* The program's side of its file mapping. Call these with the process lock held. */
#ifndef LIBCLIENT_MAPPING_H
#define LIBCLIENT_MAPPING_H

#include "libclient/layout.h"

/* How much of the user's share of the filesystem a request may take, in quarters. Spares and growth
 * stop first, so that latecomers can still get one; rings stop next, so that all can count. */
enum need {
    NEED_SPARE = 1,
    NEED_GROWTH = 2,
    NEED_RING = 3,
    NEED_COUNTS = 4
};

struct mapping {
    struct header *header; /* NULL if there is no mapping */
    struct ledger *ledger;
    char folder[PATH_MAX];
    size_t capacity;
    uint32_t segments;     /* mapped here: a forked child must not go by its parent's later count */
    struct card *heirloom; /* see LOCK_HEIRS; in a child that has no mapping yet, its parent's */
    int64_t share;
    char *scrap; /* where small allocations come from */
    size_t scrap_size;
    struct zt_block *spare_blocks;
};

extern struct mapping mapping;

/* Creates and locks the file, with the card's ids filled in. `job` 0 starts a job of one. */
bool mapping_create(int folder, uint64_t job);

/* Lets go of the parent's mapping in a forked child. */
void mapping_abandon(void);
void mapping_drop_heirloom(void);

/* Zeroed memory that no access can fault on, or NULL. */
void *mapping_allocate(size_t size);
void *mapping_allocate_spare(size_t size); /* for what the process can do without */
struct zt_block *mapping_take_block(enum need need);
void mapping_return_block(struct zt_block *block);

/* Reserves a few blocks ahead, so that the first zones do not pay for fresh pages. */
void mapping_stock_blocks(void);

/* Says on the card why something is not being recorded. */
void mapping_notice(const char *text);

#endif
