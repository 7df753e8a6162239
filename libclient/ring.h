/* The writing end of a thread's ring. */
#ifndef LIBCLIENT_RING_H
#define LIBCLIENT_RING_H

#include "libclient/layout.h"
#include "libclient/ticks.h"

/* Each block keeps room for the end of every zone that can be open. */
#define RING_WORD_LIMIT (ZT_BLOCK_WORDS_ - DEPTH_LIMIT)

bool ring_make_room(struct track *track, size_t words, enum rank rank);

/* Where to write the next `words` words. NULL if there is no room, which is counted as a loss. */
static inline uint64_t *ring_claim(struct track *track, size_t words, enum rank rank)
{
    uint64_t end = track->hot.block->used + words;
    bool fits = end <= track->hot.word_limit && (rank != RANK_DETAIL || end <= track->detail_limit);
    if (!fits && !ring_make_room(track, words, rank))
        return NULL;
    return track->hot.block->words + track->hot.block->used;
}

/* Stamps the first claimed word with the time and the tag, and hands over all `words`. */
static inline void ring_commit(struct track *track, size_t words, uint32_t tag)
{
    struct zt_block *block = track->hot.block;
    block->words[block->used] = ticks_now(track->counter) << 16 | tag;
    /* Pairs with the publisher's acquiring load of `used`. */
    __atomic_store_n(&block->used, block->used + words, __ATOMIC_RELEASE);
}

#endif
