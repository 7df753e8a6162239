/* The clock behind ring events: the CPU's counter where it can be trusted, else nanoseconds. */
#ifndef LIBCLIENT_TICKS_H
#define LIBCLIENT_TICKS_H

#include <stdbool.h>
#include <zonetop.h>

#include "transport/clock.h"

bool ticks_counter_usable(void);

static inline uint64_t ticks_now(bool counter)
{
    return counter ? zt_counter() : (uint64_t)clock_now();
}

/* Lets earlier instructions finish before later ones start. The counter is otherwise read out of
 * order, some tens of nanoseconds early. */
static inline void ticks_fence(void)
{
#if defined(__x86_64__)
    __builtin_ia32_lfence();
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#endif
}

#endif
