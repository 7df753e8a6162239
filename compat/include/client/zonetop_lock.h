/*
 * A lock that the program marks up by hand. It says "before" whether or not it will have to wait,
 * so the lock's holders and takers are counted here to tell a wait from a free lock.
 */
#ifndef ZONETOP_TRACY_LOCK_H
#define ZONETOP_TRACY_LOCK_H

#include "zonetop_bridge.h"

#ifdef ZT_TRACY_ENABLED_

enum {
    ZT_TRACY_EXCLUSIVE_,
    ZT_TRACY_SHARED_
};

struct zt_tracy_lock {
    struct zt_site site;
    const char *name;
    const void *owner; /* the track of the exclusive holder, which may take it again */
    int32_t taking[2];
    int32_t holding[2];
};

/* All of these accept NULL, which is a lock that was never announced. */
static inline int32_t zt_tracy_lock_before(struct zt_tracy_lock *lock, int mode)
{
    if (!lock)
        return 0;
    int32_t takers = __atomic_fetch_add(&lock->taking[mode], 1, __ATOMIC_ACQ_REL);
    int busy = ZT_LOAD_(lock->taking[!mode]) || ZT_LOAD_(lock->holding[!mode]) ||
               (mode == ZT_TRACY_EXCLUSIVE_ && (takers || ZT_LOAD_(lock->holding[mode])));
    if (busy && ZT_LOAD_(lock->owner) != zt_current)
        zt_lock_waiting(&lock->site, lock->name, 1, lock);
    return 1;
}

static inline void zt_tracy_lock_after(struct zt_tracy_lock *lock, int mode, int acquired)
{
    if (!lock)
        return;
    if (acquired) {
        zt_lock_acquired(&lock->site, lock->name, 1, lock);
        __atomic_fetch_add(&lock->holding[mode], 1, __ATOMIC_RELAXED);
        if (mode == ZT_TRACY_EXCLUSIVE_)
            ZT_STORE_(lock->owner, (const void *)zt_current);
    } else {
        zt_lock_abandoned();
    }
    /* A try need not have said "before". Pairs with the addition there, which sees the hold. */
    int32_t takers = ZT_LOAD_(lock->taking[mode]);
    while (takers && !__atomic_compare_exchange_n(&lock->taking[mode], &takers, takers - 1, 1,
                                                  __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

static inline void zt_tracy_lock_released(struct zt_tracy_lock *lock, int mode)
{
    if (!lock)
        return;
    zt_lock_released(lock);
    if (!__atomic_sub_fetch(&lock->holding[mode], 1, __ATOMIC_RELAXED) &&
        mode == ZT_TRACY_EXCLUSIVE_)
        ZT_STORE_(lock->owner, (const void *)NULL);
}

static inline void zt_tracy_lock_rename(struct zt_tracy_lock *lock, const char *name, size_t size)
{
    char copy[256];
    zt_tracy_copy(copy, sizeof copy, name, size);
    if (lock)
        zt_lock_rename(&lock->site, copy);
}

static inline struct zt_tracy_lock *zt_tracy_lock_create(const char *name)
{
    struct zt_tracy_lock *lock = (struct zt_tracy_lock *)zt_tracy_allocate(sizeof *lock);
    if (lock) {
        lock->site.id = ZT_UNREGISTERED_;
        lock->name = name;
    }
    return lock;
}

#endif
#endif
