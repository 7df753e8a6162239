/* Allocations and frees go into the thread's ring, and the publisher pairs them. A full ring gives
 * up allocations first, so that a loss seldom looks like a leak. */
#include "libclient/allocations.h"

#include <errno.h>
#include <string.h>

#include "libclient/mapping.h"
#include "libclient/ring.h"
#include "libclient/sampling.h"
#include "libclient/sites.h"
#include "libclient/track.h"

#define STACK_KEPT (12U << 10)
#define WORTH_A_STACK (1U << 20) /* bytes */

static inline struct heap_event *claim(struct track *track, size_t words, enum rank rank)
{
    uint64_t *word = ring_claim(track, words, rank);
    if (!ZT_LIKELY_(word))
        track_add(&track->lost_allocations, 1);
    return word ? (struct heap_event *)(word + 1) : NULL;
}

static inline uint16_t zone_of(const struct track *track, uint32_t skipped)
{
    return track->hot.depth > skipped ? track->hot.stack[track->hot.depth - skipped - 1] : 0;
}

/* `sites` is as sites_resolve_place() gives it. */
static inline void write_alloc(struct track *track, uint32_t sites, uint16_t zone, uint64_t address,
                               uint64_t size)
{
    struct heap_event *event = claim(track, ALLOC_WORDS, RANK_TIMING);
    if (!event)
        return;
    uint64_t head = sites | (uint64_t)zone << 32;
    memcpy(event, &head, sizeof head);
    event->address = address;
    event->size = size;
    ring_commit(track, ALLOC_WORDS, TAG_ALLOC);
}

static inline void write_free(struct track *track, uint32_t pool, uint64_t address)
{
    struct heap_event *event = claim(track, FREE_WORDS, RANK_ESSENTIAL);
    if (!event)
        return;
    event->pool = (uint16_t)pool;
    event->address = address;
    ring_commit(track, FREE_WORDS, TAG_FREE);
}

void zt_alloc(struct zt_site *site, const char *pool, int constant, uint64_t address, uint64_t size)
{
    struct track *track = track_watched();
    if (!track || !address)
        return;
    uint32_t sites = ZT_LOAD_(site->id);
    write_alloc(track,
                ZT_LIKELY_(sites != ZT_UNREGISTERED_) ? sites
                                                      : sites_resolve_place(site, pool, constant),
                zone_of(track, 0), address, size);
}

void zt_free(struct zt_site *site, const char *pool, int constant, uint64_t address)
{
    struct track *track = track_watched();
    if (track && address)
        write_free(track, sites_resolve(SITE_POOL, site, pool, constant), address);
}

void zt_free_all(struct zt_site *site, const char *pool, int constant)
{
    struct track *track = track_watched();
    if (track)
        write_free(track, sites_resolve(SITE_POOL, site, pool, constant), 0);
}

static void write_with_stack(struct track *track, struct heap_event head)
{
    struct heap_event *event =
        claim(track, ALLOC_WORDS + WORDS(SNAPSHOT_SIZE(STACK_KEPT)), RANK_TIMING);
    if (!event)
        return;
    int error = errno;
    int64_t began = clock_now();
    struct snapshot *snapshot = (struct snapshot *)(event + 1);
    sampling_snapshot_here(snapshot, STACK_KEPT);
    head.snapshot_words = (uint16_t)WORDS(snapshot_size(snapshot));
    *event = head;
    ring_commit(track, ALLOC_WORDS + head.snapshot_words, TAG_ALLOC);
    track_add(&track->stolen, (uint64_t)(clock_now() - began));
    errno = error;
}

void allocations_add(uint32_t pool, uint64_t address, uint64_t size, uint32_t own_zones)
{
    struct track *track = track_watched();
    if (track && size < WORTH_A_STACK)
        write_alloc(track, pool, zone_of(track, own_zones), address, size);
    else if (track)
        write_with_stack(track, (struct heap_event){.pool = (uint16_t)pool,
                                                    .zone = zone_of(track, own_zones),
                                                    .address = address,
                                                    .size = size});
}

void allocations_remove(uint32_t pool, uint64_t address)
{
    struct track *track = track_watched();
    if (track)
        write_free(track, pool, address);
}

static uint32_t malloc_pool(void)
{
    static struct zt_site site = {.id = ZT_UNREGISTERED_};
    return sites_resolve(SITE_POOL, &site, "malloc", true);
}

bool zt_sampled_alloc(const void *pointer, size_t size)
{
    struct track *track = track_watched();
    if (track)
        write_with_stack(track, (struct heap_event){.pool = (uint16_t)malloc_pool(),
                                                    .zone = zone_of(track, 0),
                                                    .sampled = true,
                                                    .address = (uintptr_t)pointer,
                                                    .size = size});
    return track;
}

void zt_sampled_free(const void *pointer)
{
    allocations_remove(malloc_pool(), (uintptr_t)pointer);
}
