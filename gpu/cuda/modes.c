#include "gpu/cuda/modes.h"

#include "gpu/cuda/activity.h"
#include "gpu/cuda/calls.h"
#include "gpu/cuda/collector.h"
#include "gpu/cuda/gate.h"
#include "gpu/cuda/pc_sampling.h"
#include "gpu/cuda/queues.h"
#include "gpu/cuda/rivals.h"
#include "gpu/cuda/subscriber.h"

/* The program's CUDA calls are held for at most this long while its queues drain. */
#define DRAIN_LIMIT (2 * SECOND)
#define RETRY_INTERVAL (10 * SECOND)

/* A capture that began before the hooks were in shows itself by launching at least this often. */
#define CAPTURE_PAUSE (500 * MILLISECOND)

/* For calls that are in the driver as a change is made. */
#define GRACE (10 * MILLISECOND)

static enum {
    CUPTI_UNTOUCHED,
    CUPTI_LOADED,
    CUPTI_OURS,
    CUPTI_UNUSABLE,
    CUPTI_TAKEN
} cupti;

static bool hooked;
static bool tracing;
static bool traced;
static int64_t records_until; /* records stay on a little longer than launches are correlated */

/* The program has a profiler of its own, which may have begun before we could have noticed. */
static bool suspect;

static struct {
    uint32_t asked;
    uint32_t wanted; /* exponents of 2, or 0 */
    uint32_t running;
    int64_t retry;
} period;

static void nap(int64_t time)
{
    struct timespec length = clock_timespec(time);
    nanosleep(&length, NULL);
}

static bool drain(void)
{
    for (int64_t until = clock_now() + DRAIN_LIMIT; clock_now() < until && rules.captures <= 0;
         nap(MILLISECOND))
        if (gate_empty() && collector_catch_up())
            return true;
    return false;
}

static void stop_sampling(void)
{
    if (!period.running || rules.faulted)
        return;
    gate_close();
    if (drain()) {
        pc_sampling_stop();
        period.running = 0;
    } else {
        period.retry = clock_now() + RETRY_INTERVAL;
    }
    gate_open();
    subscriber_follow(tracing, period.running);
}

static void set_tracing(bool wanted)
{
    if (wanted && !tracing && !records_until && !activity_enable(true)) {
        cupti = CUPTI_UNUSABLE;
        return;
    }
    if (wanted != tracing)
        records_until = wanted ? 0 : clock_now() + GRACE;
    tracing = wanted;
    traced |= wanted;
    subscriber_follow(tracing, period.running);
    if (records_until && clock_now() >= records_until) {
        activity_enable(false);
        records_until = 0;
    }
}

static void say_stepped_aside(void)
{
    cupti = CUPTI_TAKEN;
    module_notice("full GPU tracing stepped aside for another tool that uses CUPTI, such as "
                  "torch.profiler or Nsight%s",
                  hooked ? "; light tracing goes on" : "");
}

static void make_way(void)
{
    bool paused = collector_pause();
    if (paused && cupti != CUPTI_TAKEN) {
        if (cupti == CUPTI_OURS) {
            stop_sampling();
            set_tracing(false);
            if (rules.state == GPU_STATE_FULL)
                rules.state = hooked ? GPU_STATE_ASIDE : GPU_STATE_OFF;
            nap(GRACE);
            set_tracing(false);
            activity_flush_all();
            collector_catch_up();
            activity_abandon(queues_add);
            subscriber_close();
            period.running = 0;
        }
        say_stepped_aside();
    }
    collector_resume(paused);
}

/* Returns whether the program calls it. */
static bool load_cupti(void)
{
    cupti = api_load_cupti() ? CUPTI_LOADED : CUPTI_UNUSABLE;
    return cupti == CUPTI_LOADED && rivals_watch(make_way);
}

static bool trusted(void)
{
    if (cupti == CUPTI_UNTOUCHED && api_cupti_present()) {
        load_cupti();
        suspect = true; /* it was loaded since we started, by somebody who means to use it */
    }
    return !suspect;
}

static bool have_cupti(void)
{
    if (cupti == CUPTI_UNTOUCHED)
        load_cupti();
    if (cupti == CUPTI_LOADED) {
        CUptiResult result = subscriber_open();
        if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
            say_stepped_aside();
        else
            cupti = api_check(result, "no full GPU tracing") ? CUPTI_OURS : CUPTI_UNUSABLE;
    }
    return cupti == CUPTI_OURS;
}

void modes_init(bool has_hooks)
{
    hooked = has_hooks;
    suspect = api_cupti_present() && load_cupti() && rules.late;
}

static void follow_period(uint32_t asked)
{
    if (asked != period.asked) {
        period.asked = asked;
        period.wanted = asked ? 32 - (uint32_t)__builtin_clz(asked - 1) : 0;
        period.retry = 0;
    }
    if (period.running && !pc_sampling_collect() && period.wanted == period.running &&
        period.wanted < 30) {
        period.wanted += 2;
        module_notice("PC samples came faster than they could be read: the period is now %u cycles",
                      1U << period.wanted);
    }
    if (period.running != period.wanted && clock_now() >= period.retry)
        stop_sampling();
    if (!period.wanted || (period.running && period.running != period.wanted) || !contexts ||
        !have_cupti())
        return;
    period.running = period.wanted;
    subscriber_follow(tracing, true);
    if (!pc_sampling_start(period.running))
        period.wanted = 0;
}

void modes_follow(const struct settings *settings, const struct policy *policy)
{
    uint32_t mode = settings ? settings->value[SETTING_GPU] : GPU_OFF;
    /* CUPTI synchronises as it starts and stops, which would spoil a capture. */
    bool capturing =
        rules.captures > 0 || (hooked && clock_now() - rules.unseen_capture < CAPTURE_PAUSE);
    if (!capturing && !rules.faulted) {
        follow_period(mode == GPU_OFF ? PC_SAMPLING_OFF : settings->value[SETTING_PC_SAMPLING]);
        bool full = mode == GPU_FULL || (mode == GPU_AUTO && policy->full && trusted());
        set_tracing(full && have_cupti());
    }

    /* Launches are followed for as long as sampling is on, so that it is known when it can end. */
    uint32_t state = tracing                                           ? GPU_STATE_FULL
                     : !hooked || (mode == GPU_OFF && !period.running) ? GPU_STATE_OFF
                     : cupti == CUPTI_TAKEN && mode != GPU_LIGHT       ? GPU_STATE_ASIDE
                                                                       : GPU_STATE_LIGHT;
    if (state != rules.state)
        rules.state = state;
}

void modes_finish(void)
{
    stop_sampling();
}

bool modes_lingering(void)
{
    return traced;
}

uint32_t modes_period(void)
{
    return period.running && period.wanted ? 1U << period.running : 0;
}
