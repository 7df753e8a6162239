/* A thread sums its own holds and waits in the mapping, where the publisher reads them. Only a
 * thread that has to wait looks at what the others hold. */
#include "libclient/locks.h"

#include "libclient/mapping.h"
#include "libclient/process.h"
#include "libclient/sites.h"
#include "libclient/ticks.h"
#include "libclient/track.h"

#define INDEX_BITS 10
_Static_assert(1 << INDEX_BITS == 2 * LOCK_SUMS_LIMIT, "the index is never full");

/* Past this, locks without a name are told apart only by their callers, and threads not at all. */
#define DETAIL_LIMIT (LOCK_SUMS_LIMIT * 3 / 4)

static __attribute__((noinline)) struct locks *create(struct track *track)
{
    struct process_guard guard;
    if (!process_lock(&guard))
        return NULL;
    struct locks *locks = mapping_allocate(sizeof *locks);
    process_unlock(&guard);
    if (locks) {
        locks->sums[0].key.lock = SITE_OTHER;
        locks->sums[1].key = (struct lock_key){SITE_OTHER, TID_VARIOUS, TID_VARIOUS};
        locks->sums_count = 2;
    }
    track->locks = locks;
    return locks;
}

static inline struct locks *locks_of(struct track *track)
{
    struct locks *locks = track ? atomic_load_explicit(&track->locks, memory_order_relaxed) : NULL;
    return ZT_LIKELY_(locks) || !track ? locks : create(track);
}

/* The place in the index that has the key, or else is empty. */
static inline uint16_t *probe(struct locks *locks, struct lock_key key)
{
    uint64_t at = (key.lock + ((uint64_t)key.waiter << 24) + ((uint64_t)key.holder << 40)) *
                      UINT64_C(0x9e3779b97f4a7c15) >>
                  (64 - INDEX_BITS);
    for (;; at = (at + 1) % (1 << INDEX_BITS)) {
        const struct lock_key *found = &locks->sums[locks->index[at]].key;
        if (!locks->index[at] ||
            (found->lock == key.lock && found->waiter == key.waiter && found->holder == key.holder))
            return &locks->index[at];
    }
}

static __attribute__((noinline)) uint32_t add_sums(struct locks *locks, struct lock_key key,
                                                   uint64_t caller)
{
    uint32_t count = locks->sums_count;
    if (count >= DETAIL_LIMIT)
        key = (struct lock_key){caller ? caller : key.lock, key.waiter ? TID_VARIOUS : 0,
                                key.waiter ? TID_VARIOUS : 0};
    uint16_t *place = probe(locks, key);
    if (*place || count == LOCK_SUMS_LIMIT)
        return *place ? *place : key.waiter != 0;
    locks->sums[count] = (struct lock_sums){.key = key, .taken = caller};
    /* Pairs with the publisher's load, which then sees the key. */
    atomic_store_explicit(&locks->sums_count, count + 1, memory_order_release);
    return *place = (uint16_t)count;
}

static inline uint32_t find_sums(struct locks *locks, struct lock_key key, uint64_t caller)
{
    uint32_t found = *probe(locks, key);
    return ZT_LIKELY_(found) ? found : add_sums(locks, key, caller);
}

static inline void add_time(struct lock_sums *sums, uint64_t since, uint64_t now)
{
    uint64_t ticks = now > since ? now - since : 0;
    ZT_STORE_(sums->ticks, sums->ticks + ticks);
    if (ticks > ZT_LOAD_(sums->longest))
        ZT_STORE_(sums->longest, ticks);
}

static uint32_t find_holder(uint64_t address)
{
    for (const struct track *track = mapping.header->tracks; track; track = track->next)
        if (track->locks && locks_hold(track->locks, address))
            return (uint32_t)ZT_LOAD_(track->label.tid);
    return 0;
}

/* A macro around a wrapped call comes first, and has the name. */
static void begin_wait(uint64_t address, uint64_t lock, uint64_t caller, uint32_t holder)
{
    struct track *track = track_get();
    struct locks *locks = locks_of(track);
    if (!locks || locks->wait.address == address)
        return;
    struct lock_key key = {lock, (uint32_t)track->label.tid,
                           holder ? holder : find_holder(address)};
    locks->wait.sums = find_sums(locks, key, caller);
    locks->wait.since = ticks_now(track->counter);
    __atomic_store_n(&locks->wait.address, address, __ATOMIC_RELEASE);
}

static void end_wait(struct track *track, struct locks *locks)
{
    struct lock_sums *sums = &locks->sums[locks->wait.sums];
    ZT_STORE_(locks->wait.address, 0);
    ZT_STORE_(sums->count, sums->count + 1);
    add_time(sums, locks->wait.since, ticks_now(track->counter));
}

static inline void acquire(uint64_t address, uint64_t lock, uint64_t caller)
{
    struct track *track = track_get();
    struct locks *locks = locks_of(track);
    if (!locks)
        return;
    if (!ZT_LIKELY_(!locks->wait.address))
        end_wait(track, locks);
    uint32_t count = locks->hold_count;
    struct hold *hold = &locks->holds[count];
    if (count && !caller && hold[-1].address == address && locks->sums[hold[-1].sums].taken) {
        /* The wrapper of a call that a macro made. Its hold stays, untimed, for its own release,
         * which would otherwise end the outer hold of a recursive lock. */
        struct lock_sums *wrapped = &locks->sums[hold[-1].sums];
        ZT_STORE_(wrapped->count, wrapped->count - 1);
        hold[-1].since = 0;
    }
    uint32_t sums = find_sums(locks, (struct lock_key){.lock = lock}, caller);
    ZT_STORE_(locks->sums[sums].count, locks->sums[sums].count + 1);
    if (count == HOLD_LIMIT) {
        track_add(&track->lost, ZT_LOAD_(track->hot.watched));
        return;
    }
    ZT_STORE_(hold->address, address);
    hold->sums = sums;
    ZT_STORE_(locks->hold_count, count + 1);
    hold->since = ZT_LOAD_(track->hot.watched) ? ticks_now(track->counter) : 0;
}

void zt_lock_waiting(struct zt_site *site, const char *name, int constant,
                     const volatile void *lock)
{
    begin_wait((uintptr_t)lock, sites_resolve(SITE_LOCK, site, name, constant), 0, 0);
}

void zt_lock_acquired(struct zt_site *site, const char *name, int constant,
                      const volatile void *lock)
{
    acquire((uintptr_t)lock, sites_resolve(SITE_LOCK, site, name, constant), 0);
}

void zt_lock_rename(struct zt_site *site, const char *name)
{
    ZT_STORE_(site->id, sites_find(SITE_LOCK, name, "", 0));
}

void zt_unnamed_lock_waiting(const void *lock, const void *caller, uint32_t holder)
{
    begin_wait((uintptr_t)lock, (uintptr_t)lock, (uintptr_t)caller, holder);
}

void zt_unnamed_lock_acquired(const void *lock, const void *caller)
{
    acquire((uintptr_t)lock, (uintptr_t)lock, (uintptr_t)caller);
}

void zt_lock_abandoned(void)
{
    struct track *track = zt_current == &track_none ? NULL : (struct track *)zt_current;
    if (track && track->locks && track->locks->wait.address)
        end_wait(track, track->locks);
}

void zt_lock_released(const volatile void *lock)
{
    struct track *track = (struct track *)zt_current;
    struct locks *locks = zt_current == &track_none
                              ? NULL
                              : atomic_load_explicit(&track->locks, memory_order_relaxed);
    uint32_t count = locks ? locks->hold_count : 0;
    for (uint32_t at = count; at--;) {
        struct hold *hold = &locks->holds[at];
        if (hold->address != (uintptr_t)lock)
            continue;
        if (hold->since)
            add_time(&locks->sums[hold->sums], hold->since, ticks_now(track->counter));
        if (at + 1 < count)
            *hold = locks->holds[count - 1];
        ZT_STORE_(locks->hold_count, count - 1);
        return;
    }
}
