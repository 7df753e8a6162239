#include "gpu/cuda/gate.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "transport/clock.h"

/* Whatever happens, the program goes on after this long. */
#define LONGEST_WAIT (5 * SECOND)

static _Atomic bool closed;
static _Atomic uint32_t era = 1;
static _Atomic int inside[2];
static _Atomic uint64_t passed;

static __thread struct {
    bool keeper;
    uint32_t era; /* in which it entered; 0 while outside */
    uint32_t correlation;
} self;

void gate_enter(uint32_t correlation)
{
    uint32_t current = era;
    if (self.keeper || self.era == current)
        return;
    /* In this order, either we see it closed or its keeper sees us inside. */
    for (int64_t since = 0;;) {
        inside[current % 2]++;
        if (!closed)
            break;
        since = since ? since : clock_now();
        if (clock_now() - since > LONGEST_WAIT)
            break;
        inside[current % 2]--;
        struct timespec step = clock_timespec(MILLISECOND);
        syscall(SYS_nanosleep, &step, NULL); /* no cancellation point */
    }
    passed++;
    self.era = current;
    self.correlation = correlation;
}

void gate_leave(uint32_t correlation)
{
    if (!self.era || self.correlation != correlation)
        return;
    inside[self.era % 2] -= self.era == era;
    self.era = 0;
}

uint64_t gate_take_count(void)
{
    return atomic_exchange(&passed, 0);
}

void gate_reset(void)
{
    inside[(era + 1) % 2] = 0;
    era++;
}

void gate_close(void)
{
    self.keeper = true;
    closed = true;
}

bool gate_empty(void)
{
    return inside[era % 2] <= 0;
}

void gate_open(void)
{
    self.keeper = false;
    closed = false;
}
