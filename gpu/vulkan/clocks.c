#include "gpu/vulkan/clocks.h"

/* The most that two clocks are taken to differ in pace. */
#define DRIFT 1e-4

/* From `from` to `to`. The last `1 / 2^shift` of the counter's range is taken as time going back.
 */
static int64_t between(struct gpu_clock clock, uint64_t from, uint64_t to, int shift)
{
    uint64_t mask = UINT64_MAX >> (64 - clock.valid_bits);
    uint64_t ticks = (to - from) & mask;
    double time = ticks > mask - (mask >> shift) ? -(double)(mask - ticks + 1) : (double)ticks;
    time *= clock.period;
    return time > 0x1p60 ? INT64_C(1) << 60 : time < -0x1p60 ? -(INT64_C(1) << 60) : (int64_t)time;
}

/* With no calibration, some work begins as soon as it is submitted, and none earlier. So the
 * anchor slips back by what the clocks may have drifted, and is pushed on by any that would. */
static int64_t place_end(struct gpu_clock clock, struct time_bounds bounds, uint64_t ticks,
                         int64_t length)
{
    struct anchor *anchor = clock.anchor;
    int64_t elapsed = between(clock, anchor->ticks, ticks, 1);
    int64_t end =
        anchor->time + elapsed - (clock.calibrated ? 0 : (int64_t)((double)elapsed * DRIFT));
    if (end > bounds.latest)
        end = clock.calibrated ? bounds.latest : 0;
    if (!anchor->time || end < bounds.earliest + length)
        end = bounds.earliest + length;
    if (!clock.calibrated)
        *anchor = (struct anchor){ticks, end};
    return end;
}

void clocks_convert(struct gpu_clock clock, struct time_bounds bounds, int64_t *stamps,
                    size_t count)
{
    uint64_t last = (uint64_t)stamps[0];
    int64_t possible = bounds.latest - bounds.earliest;
    stamps[0] = 0;
    for (size_t i = 1; i < count; i++) {
        int64_t step = between(clock, last, (uint64_t)stamps[i], 10);
        bool sound = step > 0 && stamps[i - 1] + step <= 2 * possible;
        last = sound ? (uint64_t)stamps[i] : last;
        stamps[i] = stamps[i - 1] + (sound ? step : 0);
    }
    int64_t start = place_end(clock, bounds, last, stamps[count - 1]) - stamps[count - 1];
    for (size_t i = 0; i < count; i++)
        stamps[i] += start;

    /* Work that outlasts a turn of the counter seems to have begun whole turns late. */
    int64_t turn = clock.valid_bits < 56
                       ? (int64_t)((double)(UINT64_C(1) << clock.valid_bits) * clock.period)
                       : INT64_MAX;
    if (bounds.prompt && turn > 0)
        stamps[0] -= (start - bounds.earliest) / turn * turn;
}
