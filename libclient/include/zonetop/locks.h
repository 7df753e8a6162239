/*
 * The locks of pthreads, with their waits and holds recorded. See zonetop(3). Each macro returns
 * what the call that it stands for does, and with ZONETOP_DISABLE is only that call.
 */
#ifndef ZONETOP_LOCKS_H
#define ZONETOP_LOCKS_H

#include <errno.h>
#include <pthread.h>
#include <zonetop.h>

#define ZT_LOCK(mutex, name) ZT_TAKE_(mutex, name, pthread_mutex_trylock, pthread_mutex_lock)
#define ZT_TRYLOCK(mutex, name) ZT_TRY_(mutex, name, pthread_mutex_trylock(zt_lock_))
#define ZT_UNLOCK(mutex) ZT_GIVE_(mutex, pthread_mutex_unlock)

#define ZT_READ_LOCK(lock, name)                                                                   \
    ZT_TAKE_(lock, name, pthread_rwlock_tryrdlock, pthread_rwlock_rdlock)
#define ZT_WRITE_LOCK(lock, name)                                                                  \
    ZT_TAKE_(lock, name, pthread_rwlock_trywrlock, pthread_rwlock_wrlock)
#define ZT_RW_UNLOCK(lock) ZT_GIVE_(lock, pthread_rwlock_unlock)

/* The mutex is not held meanwhile. */
#define ZT_COND_WAIT(condition, mutex, name)                                                       \
    ZT_AWAY_(mutex, name, pthread_cond_wait(condition, zt_lock_))
#define ZT_COND_TIMEDWAIT(condition, mutex, until, name)                                           \
    ZT_AWAY_(mutex, name, pthread_cond_timedwait(condition, zt_lock_, until))

#define ZT_WITH_(lock, body)                                                                       \
    __extension__({                                                                                \
        __typeof__(&*(lock)) zt_lock_ = (lock);                                                    \
        int zt_result_;                                                                            \
        body zt_result_;                                                                           \
    })
#define ZT_GOT_(name)                                                                              \
    if (!zt_result_ || zt_result_ == EOWNERDEAD)                                                   \
        ZT_LOCK_ACQUIRED(zt_lock_, name);                                                          \
    else                                                                                           \
        ZT_LOCK_ABANDONED();
#define ZT_TRY_(lock, name, attempt) ZT_WITH_(lock, zt_result_ = attempt; ZT_GOT_(name))
#define ZT_GIVE_(lock, give)                                                                       \
    ZT_WITH_(lock, ZT_LOCK_RELEASED(zt_lock_); zt_result_ = give(zt_lock_);)
#define ZT_AWAY_(lock, name, wait)                                                                 \
    ZT_WITH_(lock, ZT_LOCK_RELEASED(zt_lock_); zt_result_ = wait; ZT_LOCK_ACQUIRED(zt_lock_, name);)

#ifdef ZONETOP_DISABLE
#define ZT_TAKE_(lock, name, attempt, take) (ZT_UNUSED_(name), take(lock))
#else
#define ZT_TAKE_(lock, name, attempt, take)                                                        \
    ZT_WITH_(                                                                                      \
        lock, if ((zt_result_ = attempt(zt_lock_)) == EBUSY) {                                     \
            ZT_LOCK_WAITING(zt_lock_, name);                                                       \
            zt_result_ = take(zt_lock_);                                                           \
        } ZT_GOT_(name))
#endif

#endif
