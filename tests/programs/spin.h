/* Work for a sampler to find. It is measured in CPU time, so a busy machine changes no share. */
#ifndef TESTS_SPIN_H
#define TESTS_SPIN_H

#include <time.h>

/* The tests are built without sibling calls. */
#define OWN_FRAME __attribute__((noinline))

static inline __attribute__((always_inline)) void spin(long turns)
{
    for (volatile long turn = 0; turn < turns; turn++) /* the spinning line */
        ;
}

static inline long cpu_milliseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

#define FOR_MILLISECONDS(count)                                                                    \
    for (long until = cpu_milliseconds() + (count); cpu_milliseconds() < until;)

#endif
