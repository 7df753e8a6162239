/* Gives each recording thread a track, and takes it back when the thread ends. */
#ifndef LIBCLIENT_TRACK_H
#define LIBCLIENT_TRACK_H

#include "libclient/layout.h"

/* Stands in for a track, and for a block, until a thread has one. Never written. */
extern struct zt_track track_none;
extern struct zt_block block_none;

bool track_configure(void);
void track_after_fork(void);

struct track *track_acquire(void);

/* The calling thread's track, or NULL if it cannot have one. */
static inline struct track *track_get(void)
{
    return zt_current != &track_none ? (struct track *)zt_current : track_acquire();
}

/* The same for a thread that has an event to record. Without a track, that is counted as lost. */
struct track *track_get_or_count_loss(void);

/* The same, but NULL unless somebody is watching. */
static inline struct track *track_watched(void)
{
    if (ZT_LIKELY_(ZT_LOAD_(zt_current->watched)))
        return (struct track *)zt_current;
    struct track *track = zt_current == &track_none ? track_get_or_count_loss() : NULL;
    return track && ZT_LOAD_(track->hot.watched) ? track : NULL;
}

/* Makes sure that the site has a slot. Returns the id to count under: `id`, or SITE_OTHER. */
uint32_t track_reach(struct track *track, uint32_t id);

/* Counts a call that writes no event. */
static inline void track_count(struct track *track, uint32_t id)
{
    struct zt_slot *slot = &track->hot.slots[id];
    ZT_STORE_(slot->skipped, slot->skipped + 1);
}

/* Adds to a counter that only this thread writes, without a locked instruction. */
static inline void track_add(_Atomic uint64_t *counter, uint64_t amount)
{
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

#endif
