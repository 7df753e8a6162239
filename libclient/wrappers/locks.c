/* Preloaded by --locks: wraps a program's pthread mutexes and read-write locks. */
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>

#include "libclient/locks.h"

/* clang-format off */
#if __GLIBC_PREREQ(2, 30)
#define CLOCKED(X) X(pthread_mutex_clocklock) X(pthread_cond_clockwait)
#else
#define CLOCKED(X)
#endif
#define WRAPPED(X) \
    X(pthread_mutex_lock) X(pthread_mutex_timedlock) X(pthread_mutex_trylock) X(pthread_mutex_unlock) \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_timedrdlock) X(pthread_rwlock_tryrdlock) \
    X(pthread_rwlock_wrlock) X(pthread_rwlock_timedwrlock) X(pthread_rwlock_trywrlock) \
    X(pthread_rwlock_unlock) X(pthread_cond_wait) X(pthread_cond_timedwait) CLOCKED(X)
/* clang-format on */
#include "libclient/wrappers/next.h"

/* Set while the client runs, as it has locks too. */
static __thread bool inside __attribute__((tls_model("initial-exec")));

static uintptr_t client_start;
static uintptr_t client_size; /* 0 until it is ready */

static int find_client(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        uintptr_t start = object->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD &&
            (uintptr_t)zt_unnamed_lock_acquired - start < part->p_memsz) {
            client_start = start;
            client_size = part->p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void on_load(void)
{
    dl_iterate_phdr(find_client, NULL);
}

static inline bool followed(const void *caller)
{
    return !inside && client_size && (uintptr_t)caller - client_start >= client_size;
}

#define CALLER __builtin_return_address(0)
#define LIST(...) __VA_ARGS__

static inline int note_result(const void *lock, const void *caller, int result)
{
    inside = true;
    if (!result || result == EOWNERDEAD)
        zt_unnamed_lock_acquired(lock, caller);
    else
        zt_lock_abandoned();
    inside = false;
    return result;
}

static void note_wait(const void *lock, const void *caller, int holder)
{
    inside = true;
    zt_unnamed_lock_waiting(lock, caller, holder > 0 ? (uint32_t)holder : 0);
    inside = false;
}

#define TAKE(name, attempt, holder, parameters, arguments)                                         \
    ZT_API_ int name parameters                                                                    \
    {                                                                                              \
        if (!followed(CALLER))                                                                     \
            return NEXT(name) arguments;                                                           \
        int result = NEXT(attempt)(lock);                                                          \
        if (result == EBUSY) {                                                                     \
            note_wait(lock, CALLER, ZT_LOAD_(lock->__data.holder));                                \
            result = NEXT(name) arguments;                                                         \
        }                                                                                          \
        return note_result(lock, CALLER, result);                                                  \
    }

#define TRY(name, type)                                                                            \
    ZT_API_ int name(__typeof__(type) *lock)                                                       \
    {                                                                                              \
        int result = NEXT(name)(lock);                                                             \
        return result != EBUSY && followed(CALLER) ? note_result(lock, CALLER, result) : result;   \
    }

#define GIVE(name, type)                                                                           \
    ZT_API_ int name(__typeof__(type) *lock)                                                       \
    {                                                                                              \
        zt_lock_released(lock);                                                                    \
        return NEXT(name)(lock);                                                                   \
    }

/* The wait to take the mutex again cannot be told from the wait for the condition. */
#define AWAY(name, parameters, arguments)                                                          \
    ZT_API_ int name(pthread_cond_t *condition, pthread_mutex_t *lock LIST parameters)             \
    {                                                                                              \
        zt_lock_released(lock);                                                                    \
        int result = NEXT(name)(condition, lock LIST arguments);                                   \
        if (followed(CALLER) && result != EPERM)                                                   \
            note_result(lock, CALLER, 0);                                                          \
        return result;                                                                             \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
/* clang-format off */
typedef const struct timespec *deadline;
TAKE(pthread_mutex_lock, pthread_mutex_trylock, __owner, (pthread_mutex_t *lock), (lock))
TAKE(pthread_mutex_timedlock, pthread_mutex_trylock, __owner, (pthread_mutex_t *lock, deadline until), (lock, until))
TAKE(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, __cur_writer, (pthread_rwlock_t *lock), (lock))
TAKE(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, __cur_writer, (pthread_rwlock_t *lock), (lock))
TAKE(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock, __cur_writer, (pthread_rwlock_t *lock, deadline until), (lock, until))
TAKE(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock, __cur_writer, (pthread_rwlock_t *lock, deadline until), (lock, until))
TRY(pthread_mutex_trylock, pthread_mutex_t)
TRY(pthread_rwlock_tryrdlock, pthread_rwlock_t)
TRY(pthread_rwlock_trywrlock, pthread_rwlock_t)
GIVE(pthread_mutex_unlock, pthread_mutex_t)
GIVE(pthread_rwlock_unlock, pthread_rwlock_t)
AWAY(pthread_cond_wait, (), ())
AWAY(pthread_cond_timedwait, (, deadline until), (, until))
#if __GLIBC_PREREQ(2, 30)
TAKE(pthread_mutex_clocklock, pthread_mutex_trylock, __owner, (pthread_mutex_t *lock, clockid_t clock, deadline until), (lock, clock, until))
AWAY(pthread_cond_clockwait, (, clockid_t clock, deadline until), (, clock, until))
#endif
/* clang-format on */
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
