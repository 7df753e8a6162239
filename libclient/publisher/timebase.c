#include "libclient/publisher/timebase.h"

#include <stdlib.h>

#include "libclient/publisher/costs.h"
#include "libclient/ticks.h"

/* The rate is measured over one to two such spans, so it follows NTP's adjustments. */
#define BASELINE (2 * SECOND)
#define FIRST_BASELINE (500 * MICROSECOND)

static struct instant read_instant(bool counter)
{
    if (!counter) {
        int64_t time = clock_now();
        return (struct instant){(uint64_t)time, time};
    }
    /* The tightest of a few brackets is one that nothing interrupted. */
    struct instant best = {0};
    uint64_t tightest = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = zt_counter();
        int64_t time = clock_now();
        uint64_t width = zt_counter() - before;
        if (width <= tightest)
            best = (struct instant){before + width / 2, time};
        tightest = width < tightest ? width : tightest;
    }
    return best;
}

/* The greatest common divisor of many uneven gaps. */
static uint64_t measure_step(bool counter)
{
    uint64_t step = 0;
    uint64_t previous = ticks_now(counter);
    for (int i = 0; i < 200 && step != 1; i++) {
        for (volatile int spin = 0; spin < i; spin++)
            continue;
        uint64_t ticks = ticks_now(counter);
        for (uint64_t gap = ticks - previous; gap;) {
            uint64_t rest = step % gap;
            step = gap;
            gap = rest;
        }
        previous = ticks;
    }
    return step && step < 1024 ? step : 1;
}

void timebase_init(struct timebase *timebase, bool counter)
{
    *timebase = (struct timebase){.counter = counter, .step = measure_step(counter)};
    timebase->oldest = timebase->older = read_instant(counter);
    double bias = costs_measure(&timebase->costs, counter);
    while (!timebase->rate)
        timebase_advance(timebase);
    timebase->costs.bias = bias * timebase->rate;
}

void timebase_advance(struct timebase *timebase)
{
    struct instant now = read_instant(timebase->counter);
    if (timebase->rate && llabs(timebase_time(timebase, now.ticks) - now.time) >
                              MILLISECOND + (now.time - timebase->now.time) / 100)
        timebase->oldest = timebase->older = now; /* it jumped, as after a suspend */
    timebase->now = now;

    int64_t span = now.time - timebase->oldest.time;
    if (span >= FIRST_BASELINE && now.ticks > timebase->oldest.ticks)
        timebase->rate = (double)span / (double)(now.ticks - timebase->oldest.ticks);
    if (now.time - timebase->older.time > BASELINE) {
        timebase->oldest = timebase->older;
        timebase->older = now;
    }
}
