#include "gpu/cuda/collector.h"

#include <pthread.h>
#include <stdlib.h>

#include "gpu/cuda/activity.h"
#include "gpu/cuda/calls.h"
#include "gpu/cuda/gate.h"
#include "gpu/cuda/items.h"
#include "gpu/cuda/memory.h"
#include "gpu/cuda/modes.h"
#include "gpu/cuda/pc_sampling.h"
#include "gpu/cuda/queues.h"
#include "gpu/cuda/timing.h"
#include "transport/bell.h"

#define WATCHED_INTERVAL (20 * MILLISECOND)
#define UNWATCHED_INTERVAL (50 * MILLISECOND)

/* A launch is stamped before its call and enters the journal after it. */
#define CALL_TIME (2 * MILLISECOND)

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_t thread;
static _Atomic bool running;
static _Atomic uint32_t stop;

static struct policy policy;
static uint64_t journaled; /* launches since the last round */
static int64_t settled;

static void read_journal(void)
{
    for (const struct launch *launch; (launch = journal_read());) {
        journaled += launch->type == LAUNCH_WORK;
        if (launch->type != LAUNCH_BEGUN)
            (launch->correlation ? activity_expect : queues_add)(launch);
    }
}

bool collector_pause(void)
{
    if (!running || pthread_mutex_lock(&lock))
        return false;
    if (running)
        read_journal();
    else
        pthread_mutex_unlock(&lock);
    return running;
}

void collector_resume(bool paused)
{
    if (paused)
        pthread_mutex_unlock(&lock);
}

/* Returns when the oldest work not yet reported was launched, or INT64_MAX. In relaxed mode, asking
 * about an event does not spoil a capture that another thread has begun. */
static int64_t gather(int64_t quiet_since, int64_t flush_interval)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool relaxed = contexts && api.cuThreadExchangeStreamCaptureMode(&mode) == CUDA_SUCCESS;
    int64_t now = clock_now();
    int64_t working = callers_working_since();
    if (!rules.faulted)
        activity_flush(flush_interval);
    read_journal();
    int64_t oldest = smaller(activity_collect(), queues_collect(quiet_since));
    if (relaxed)
        api.cuThreadExchangeStreamCaptureMode(&mode);
    if (!rules.faulted)
        settled = smaller(smaller(oldest, working), now - CALL_TIME);
    return oldest;
}

bool collector_catch_up(void)
{
    gather(clock_now(), 0); /* some records are read only at a second look */
    return gather(clock_now(), 0) == INT64_MAX;
}

void collector_forget(struct context *context)
{
    context->handle = NULL;
    context->life++;
    rules.epoch++;
    kinds_forget_handles();
    memory_forget(context);
    read_journal();
    queues_forget_context(context);
    timing_reset(context->timing);
    pc_sampling_forget(context);
}

static void announce_settled(void)
{
    if (settled > 0)
        backend->record(RECORD_GPU_SETTLED, (uint64_t[]){(uint64_t)settled, GPU_API_CUDA},
                        SETTLED_FIELDS, NULL, 0);
}

/* Observes the work since the last round, and returns what tracing it cost. */
static uint64_t weigh_work(double budget)
{
    static int64_t before;
    int64_t now = clock_now();
    struct item_totals totals = items_take_totals();
    policy_observe(
        &policy,
        (struct workload){before ? now - before : 0, totals.busy, totals.launches, totals.nodes},
        budget);
    before = now;
    bool full = rules.state == GPU_STATE_FULL;
    double each = full ? policy_traced_cost(&policy, calls_traced_time())
                       : policy_light_cost(&policy) + (modes_lingering() ? LINGERING_COST : 0);
    double cost = (double)journaled * each + (double)(full ? totals.nodes * NODE_COST : 0) +
                  (double)timing_take_spent() + (double)gate_take_count() * CALLBACK_COST;
    journaled = 0;
    return (uint64_t)cost;
}

/* Returns whether anybody is watching. */
static bool follow_settings(void)
{
    struct settings settings = {0};
    bool watched = backend->settings(&settings);
    double budget = settings.value[SETTING_BUDGET] / 1e6;
    uint64_t cost = weigh_work(budget);
    if (!watched)
        policy = (struct policy){0};

    uint32_t rate = settings.value[SETTING_GPU_SAMPLE];
    rules.pace = rate == GPU_SAMPLE_AUTO && watched ? policy_pace(budget, timing_cost()) : 0;
    rules.rate = rate = rules.pace ? policy_rate(&policy, rules.pace) : rate;
    rules.zones = settings.value[SETTING_GPU] != GPU_OFF;
    bool was_off = rules.state < GPU_STATE_LIGHT;
    modes_follow(watched ? &settings : NULL, &policy);
    if (was_off)
        memory_plot_all();
    backend->status(GPU_API_CUDA,
                    (uint32_t[GPU_STATUS_FIELDS]){
                        rules.state, rate, (uint32_t)(policy.full_cost * 1e6), modes_period()},
                    cost);
    return watched;
}

static void *run(void *unused)
{
    pthread_setname_np(pthread_self(), "zonetop-cuda");
    journal_warm();
    for (bool watched = true; !bell_wait(&stop, watched ? WATCHED_INTERVAL : UNWATCHED_INTERVAL);) {
        if (!collector_pause())
            break;
        /* A round late, so that the publisher has read the other threads' part of it. */
        announce_settled();
        gather(clock_now() - WATCHED_INTERVAL / 2, policy_flush_interval(&policy));
        watched = follow_settings();
        collector_resume(true);
    }
    return unused;
}

static void finish(void)
{
    if (!collector_pause())
        return;
    bell_ring(&stop);
    modes_finish();
    collector_catch_up();
    gather(clock_now() + 2 * QUEUES_PATIENCE, 0); /* there is no time left to be patient */
    int64_t unfinished = settled;
    if (!rules.faulted)
        activity_flush_all();
    activity_collect();
    settled = unfinished;
    announce_settled();
    running = false;
    rules.state = GPU_STATE_OFF;
    collector_resume(true);
    pthread_join(thread, NULL);
}

/* A child has neither the thread nor a usable CUDA. */
static void after_fork(void)
{
    running = false;
    rules.state = GPU_STATE_OFF;
    rules.zones = false;
}

void collector_start(bool hooked)
{
    pthread_mutex_lock(&lock);
    running = true;
    if (module_start_thread(&thread, run)) {
        modes_init(hooked);
        follow_settings();
        pthread_atfork(NULL, NULL, after_fork);
        atexit(finish);
    } else {
        running = false;
        module_notice("no GPU tracing: cannot start a thread to collect it");
    }
    pthread_mutex_unlock(&lock);
}
