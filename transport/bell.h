/* A bell is a futex in a shared mapping. Ringing costs a system call only if someone sleeps. */
#ifndef TRANSPORT_BELL_H
#define TRANSPORT_BELL_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "transport/clock.h"

enum {
    BELL_IDLE,
    BELL_SLEEPING,
    BELL_RUNG
};

static inline void bell_ring(_Atomic uint32_t *bell)
{
    if (atomic_exchange(bell, BELL_RUNG) == BELL_SLEEPING)
        syscall(SYS_futex, bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* Returns whether the bell was rung, during this wait or since the last one. */
static inline int bell_wait(_Atomic uint32_t *bell, int64_t timeout)
{
    if (atomic_exchange(bell, BELL_SLEEPING) == BELL_RUNG) {
        atomic_store(bell, BELL_IDLE);
        return 1;
    }
    struct timespec limit = clock_timespec(timeout);
    syscall(SYS_futex, bell, FUTEX_WAIT, BELL_SLEEPING, &limit, NULL, 0);
    return atomic_exchange(bell, BELL_IDLE) == BELL_RUNG;
}

#endif
