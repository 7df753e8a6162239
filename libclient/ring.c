#include "libclient/ring.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "libclient/mapping.h"
#include "libclient/process.h"
#include "libclient/track.h"
#include "transport/bell.h"

#define REFUSALS 4096
#define LOSSES_A_CHECK (1U << 20)

#define WAIT_STEP (50 * MICROSECOND)
#define WAIT_LIMIT (500 * MILLISECOND)

static uint32_t setting(enum setting_id id)
{
    return atomic_load_explicit(&mapping.header->setting[id], memory_order_relaxed);
}

/* Pairs with the publisher's release of `blocks_read`: it has finished with those blocks. */
static uint64_t blocks_read(const struct track *track)
{
    return atomic_load_explicit(&track->blocks_read, memory_order_acquire);
}

static uint64_t backlog(const struct track *track)
{
    return atomic_load_explicit(&track->blocks_begun, memory_order_relaxed) - blocks_read(track);
}

/* How many unread blocks an event of this rank may leave behind it. */
static uint64_t allowance(enum rank rank)
{
    uint64_t blocks = setting(SETTING_BUFFER) / BLOCK_SIZE;
    if (rank == RANK_DETAIL && setting(SETTING_OVERFLOW) == OVERFLOW_DROP)
        return blocks - blocks / 4;
    return rank == RANK_ESSENTIAL ? blocks + blocks / 8 + 1 : blocks;
}

static struct zt_block *recycle(struct track *track)
{
    if (track->blocks_recycled == blocks_read(track))
        return NULL;
    struct zt_block *block = track->oldest;
    track->oldest = block->next;
    track->blocks_recycled++;
    return block;
}

static void wake_publisher(void)
{
    int error = errno;
    bell_ring(&mapping.ledger->bells[mapping.header->card.job % LEDGER_BELLS]);
    errno = error;
}

static uint64_t blocks_owned(const struct track *track)
{
    return track->blocks_begun - track->blocks_recycled;
}

static struct zt_block *grow(struct track *track)
{
    struct process_guard guard;
    if (track->refusals && track->refusals--)
        return NULL;
    if (!process_lock(&guard))
        return NULL;
    struct zt_block *block = mapping_take_block(blocks_owned(track) < 2 ? NEED_RING : NEED_GROWTH);
    process_unlock(&guard);
    track->refusals = block ? 0 : REFUSALS;
    return block;
}

/* After `buffer` is lowered, lets other threads have the surplus. */
static void shrink(struct track *track)
{
    struct process_guard guard;
    if (blocks_owned(track) <= allowance(RANK_ESSENTIAL) || !process_lock(&guard))
        return;
    for (struct zt_block *spare;
         blocks_owned(track) > allowance(RANK_ESSENTIAL) && (spare = recycle(track));)
        mapping_return_block(spare);
    process_unlock(&guard);
}

static bool begin_block(struct track *track)
{
    atomic_store_explicit(&track->cpu, sched_getcpu(), memory_order_relaxed);
    struct zt_block *block = recycle(track);
    bool growing = !block;
    if (growing && !(block = grow(track)))
        return false;
    shrink(track);
    block->used = 0;
    block->next = NULL;
    track_add(&track->blocks_begun, 1);
    /* Both stores pair with the publisher's acquiring loads. Once it sees a `next`, it knows that
     * the block before will not grow. */
    if (track->hot.block == &block_none) {
        track->oldest = block;
        atomic_store_explicit(&track->first, block, memory_order_release);
    } else {
        __atomic_store_n(&track->hot.block->next, block, __ATOMIC_RELEASE);
    }
    track->hot.block = block;
    /* Fresh pages cost as much as the zones that fill them, and a full ring costs more. */
    if (growing || 2 * backlog(track) > allowance(RANK_TIMING))
        wake_publisher();
    return true;
}

static bool try_for_room(struct track *track, size_t words, enum rank rank)
{
    const struct zt_block *block = track->hot.block;
    bool fits = block != &block_none && block->used + words <= RING_WORD_LIMIT;
    return backlog(track) + !fits <= allowance(rank) && (fits || begin_block(track));
}

/* Waits only while the publisher shows signs of life, and not again once it has stopped. A
 * lone block is never handed back, so there is no waiting for that. */
static bool wait_for_room(struct track *track, size_t words, enum rank rank)
{
    uint64_t heartbeat = mapping.header->heartbeat;
    if (setting(SETTING_OVERFLOW) != OVERFLOW_WAIT || track->given_up_at == heartbeat + 1 ||
        blocks_owned(track) < 2)
        return false;
    int error = errno;
    int64_t start = clock_now();
    int64_t alive = start;
    int64_t now = start;
    bool room = false;
    while (!room && mapping.header->card.watched && now - alive < WAIT_LIMIT) {
        wake_publisher();
        /* A bare system call, which is no cancellation point. */
        struct timespec step = clock_timespec(WAIT_STEP);
        syscall(SYS_nanosleep, &step, NULL);
        room = try_for_room(track, words, rank);
        now = clock_now();
        if (heartbeat != mapping.header->heartbeat)
            alive = now;
        heartbeat = mapping.header->heartbeat;
    }
    if (!room)
        track->given_up_at = heartbeat + 1;
    track_add(&track->stolen, (uint64_t)(now - start));
    errno = error;
    return room;
}

bool ring_make_room(struct track *track, size_t words, enum rank rank)
{
    if (!track->labelled)
        words += LABEL_WORDS;
    bool room = try_for_room(track, words, rank) || wait_for_room(track, words, rank);
    if (!room) {
        track_add(&track->lost, 1);
        if (track->lost % LOSSES_A_CHECK == 0 && !process_still_watched())
            ZT_STORE_(track->hot.watched, false);
        return false;
    }
    if (!track->labelled) {
        struct zt_block *block = track->hot.block;
        memcpy(block->words + block->used + 1, &track->label, sizeof track->label);
        ring_commit(track, LABEL_WORDS, TAG_THREAD);
        track->labelled = true;
    }
    /* Zones may not use, inline, a block that only a frame was entitled to. */
    bool open = track->counter && backlog(track) <= allowance(RANK_TIMING);
    track->hot.word_limit = open ? RING_WORD_LIMIT : 0;
    track->detail_limit = backlog(track) <= allowance(RANK_DETAIL) ? RING_WORD_LIMIT : 0;
    return true;
}
