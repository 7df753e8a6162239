#include "libclient/publisher/sampler.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "libclient/mapping.h"
#include "libclient/publisher/samples.h"
#include "libclient/sampling.h"
#include "transport/libraries.h"

/* Between looks at a thread: the least, and what each busy thread adds for all. */
#define LOOK_SHORTEST (9 * MILLISECOND)
#define LOOK_ROOM MILLISECOND
#define REPORT_INTERVAL (200 * MILLISECOND)

/* A round period would have timers expire on every so many of the kernel's ticks. */
#define OFF_BEAT 1.00618

/* Timers can go no faster than the kernel's tick. */
#define SLOWEST_TICK 100

/* Past so many rings, an idle thread gives up its own. */
#define RINGS_FREELY 16
#define RING_LIMIT 256
#define IDLE_TIME SECOND

/* Of the budget, for a rate that the user did not choose. */
#define BUDGET_SHARE 0.3
#define SIGNAL_COST 4000

/* The kernel sets its timer again whenever a sampled thread gets a CPU. Of a sample's cost. */
#define SWITCH_COST 0.25

static bool is_here(const struct feed *feed)
{
    return mapping.header && mapping.header->card.id == feed->card.id;
}

bool sampler_wanted(const struct feed *feed)
{
    return feed->header->setting[SETTING_SAMPLE_HZ] && !feed->dead &&
           samples_cpu_time(feed) > WORTH_SHOWING;
}

static void disarm(struct feed *feed, struct task *task, bool reading)
{
    if (reading)
        samples_read_ring(feed, task, INT64_MAX);
    feed->sampler->rings -= task->perf.page != NULL;
    perf_close(&task->perf);
    task->unsampled = 0;
    if (task->timer >= 0)
        sampling_stop_timer(task->timer);
    task->timer = -1;
}

/* A filter of system calls may kill rather than refuse, and here that would kill the program. */
static enum sampler_method choose_method(struct feed *feed)
{
    struct perf trial = {0};
    if (!feed->header->sampling.timers && !(is_here(feed) && prctl(PR_GET_SECCOMP)) &&
        !perf_open(&trial, 0, SECOND, false)) {
        perf_close(&trial);
        return METHOD_PERF;
    }
    if (is_here(feed) ? sampling_listen(true)
                      : feed->header->sampling.timers && feed->header->sampling.trays)
        return METHOD_TIMERS;
    feed_notice(feed, "running threads are not sampled: perf_event_open is denied, and the program "
                      "has no timers, for want of SIGURG or of room in the runtime folder");
    return METHOD_NONE;
}

static void begin(struct feed *feed)
{
    struct sampler *sampler = feed->sampler;
    const struct sampling *sampling = &feed->header->sampling;
    if (!stacks_open(feed)) {
        if (lock_held(feed->file, LOCK_ALIVE) && !feed->header->exited &&
            kill(feed->card.pid, 0) == 0 &&
            clock_read(CLOCK_REALTIME) - feed->card.started > SECOND)
            feed_notice(feed, "no stack samples: the process cannot be read from here");
        return;
    }
    sampler->method = choose_method(feed);
    sampler->signalled = sampler->method == METHOD_PERF && python_layout(&sampling->python) &&
                         (is_here(feed) ? sampling_listen(false) : sampling->trays != NULL);
    if (sampling->python.minor && !python_layout(&sampling->python))
        feed_notice(
            feed,
            "samples have no Python frames: only CPython 3.10 to 3.13, with the GIL, can be read");
    const char *error = libraries_load_dw();
    if (error)
        feed_notice(feed, "samples have no callers or names: libdw cannot be loaded");
    sampler->spent = sampling->spent;
    feed_follow_growth(feed);
}

/* Nanoseconds. Finding out takes a moment, which a program that hardly runs is not worth. */
static double sample_cost(const struct feed *feed)
{
    const struct sampler *sampler = feed->sampler;
    double handler = sampler->handled
                         ? SIGNAL_COST + (double)(feed->header->sampling.spent - sampler->spent) /
                                             (double)sampler->handled
                         : 0;
    return handler +
           (sampler->method == METHOD_PERF && sampler->samples >= 5 ? perf_sample_cost() : 0);
}

static uint32_t choose_rate(const struct feed *feed)
{
    const _Atomic uint32_t *setting = feed->header->setting;
    if (setting[SETTING_SAMPLE_HZ] <= SAMPLE_HZ_MOST)
        return setting[SETTING_SAMPLE_HZ];
    uint32_t rate = SAMPLE_HZ_USUAL;
    while (setting[SETTING_ZONES] == ZONES_AUTO && rate > 1 &&
           rate * sample_cost(feed) > BUDGET_SHARE * setting[SETTING_BUDGET] / 1e6 * SECOND)
        rate /= 2;
    return rate;
}

static void follow_rate(struct feed *feed)
{
    struct sampler *sampler = feed->sampler;
    uint32_t rate = choose_rate(feed);
    if (rate == sampler->rate)
        return;
    if (!sampler->method)
        begin(feed);
    for (struct task *task = sampler->tasks.first; task; task = task->next) {
        disarm(feed, task, true);
        if (!sampler->rate)
            task->listed = false;
    }
    sampler->rate = rate;
    sampler->used = sampler->owed = sampler->least_owed = 0;
    sampler->period = rate ? (int64_t)(OFF_BEAT * SECOND / rate) : 0;
    sampler->main_timed = feed->header->sampling.main_timer && rate <= SLOWEST_TICK;
    struct sampling *sampling = &feed->header->sampling;
    sampling->brief = sampling->brief && rate;
    sampling->period = sampler->method == METHOD_TIMERS || sampler->main_timed || sampling->brief
                           ? sampler->period
                           : 0;
}

/* Python needs a signal either way, and a timer's comes with no interrupt of its own. */
static bool by_perf(const struct feed *feed, const struct task *task)
{
    return feed->sampler->method == METHOD_PERF &&
           !(feed->sampler->main_timed && task->tid == (uint32_t)feed->card.pid);
}

static void arm(struct feed *feed, struct task *task, int64_t now)
{
    struct sampler *sampler = feed->sampler;
    bool idle = now - task->active > IDLE_TIME;
    if (task->own || (idle && (sampler->cramped || sampler->rings > RINGS_FREELY))) {
        disarm(feed, task, true);
    } else if (sampler->method == METHOD_TIMERS && is_here(feed) && task->timer < 0) {
        task->timer = sampling_start_timer((pid_t)task->tid);
    } else if (by_perf(feed, task) && !task->perf.page &&
               (task->active == now || sampler->rings < RINGS_FREELY)) {
        int error = sampler->rings < RING_LIMIT ? perf_open(&task->perf, (pid_t)task->tid,
                                                            sampler->period, sampler->signalled)
                                                : ENOMEM;
        sampler->rings += !error;
        sampler->cramped |= error == ENOMEM;
    }
}

/* The longer a thread has been still, the less often it is looked at. */
static bool due(const struct sampler *sampler, const struct task *task, int64_t now)
{
    int64_t interval = (now - task->active) / 4;
    interval = interval > LOOK_LONGEST    ? LOOK_LONGEST
               : interval < LOOK_SHORTEST ? LOOK_SHORTEST
                                          : interval;
    int64_t since = now - task->looked.time;
    return since >= interval && since >= sampler->busy * LOOK_ROOM &&
           (since >= sampler->period * 9 / 10 || since > LOOK_LONGEST);
}

static void look(struct feed *feed, struct task *task, int64_t now)
{
    struct usage_times change = tasks_look(task, feed, now);
    if (task->own) {
        feed->sampler->owed -= change.running;
        return;
    }
    if (task->perf.page)
        samples_add_running(feed, task, change.running);
    bool denied = false;
    const struct stack *stack = task->blocked > 0 ? tasks_blocked_stack(task, feed, &denied) : NULL;
    if (stack) {
        samples_write(feed, task->tid, now, task->blocked, 0, stack);
        task->blocked = 0;
    } else if (denied && !*feed->header->card.notice && !feed->header->exited &&
               now - task->active > SECOND) {
        feed_notice(feed, "waiting threads and Python frames are not sampled: the publisher may "
                          "not read the process (see kernel.yama.ptrace_scope)");
    }
}

static void retire_ended(struct feed *feed, bool all, bool reading)
{
    for (struct task **link = &feed->sampler->tasks.first, *task; (task = *link);) {
        if (task->listed && !all) {
            link = &task->next;
            continue;
        }
        disarm(feed, task, reading);
        if (reading)
            tasks_report(task, feed);
        *link = task->next;
        free(task->parked);
        free(task);
    }
}

bool sampler_pump(struct feed *feed)
{
    int64_t now = feed->timebase->now.time;
    if (!feed->sampler && feed->header->setting[SETTING_SAMPLE_HZ] && !feed->dead &&
        (feed->sampler = calloc(1, sizeof *feed->sampler)))
        feed->sampler->reported = now;
    struct sampler *sampler = feed->sampler;
    if (!sampler)
        return true;
    follow_rate(feed);
    bool going = sampler->rate && !feed->dead && stacks_open(feed);
    sampler->patience = going && (sampler->signalled || feed->header->sampling.period)
                            ? HANDLER_TIME + 8 * sampler->period / (sampler->busy + 1)
                            : INT64_MAX;
    uint32_t busy = 0;
    for (struct task *task = sampler->tasks.first; task; task = task->next) {
        if (encoder_size(&feed->encoder) >= ENCODER_TARGET)
            return false;
        samples_read_ring(feed, task, sampler->signalled ? now - HANDLER_TIME : now);
    }
    if (going && now - sampler->tasks.scanned >= LOOK_SHORTEST)
        tasks_scan(&sampler->tasks, feed, now);
    retire_ended(feed, !going, true);
    samples_read_trays(feed, now);
    for (struct task *task = sampler->tasks.first; task; task = task->next) {
        if (due(sampler, task, now))
            look(feed, task, now);
        if (task->looked.time == now || (!task->perf.page && now - task->active < LOOK_SHORTEST))
            arm(feed, task, now);
        if (task->perf.page)
            perf_vary(&task->perf, sampler->period);
        busy += now - task->active < 4 * LOOK_SHORTEST;
        if (task->perf.page && perf_patience(&task->perf) < sampler->patience)
            sampler->patience = perf_patience(&task->perf);
    }
    sampler->busy = busy;
    if (going)
        samples_settle(feed, now);
    return true;
}

void sampler_describe(struct feed *feed)
{
    struct record record = {.kind = RECORD_SAMPLER, .fields = SAMPLER_FIELDS};
    if (!feed->sampler)
        return;
    memcpy(record.field, feed->sampler->told, sizeof feed->sampler->told);
    feed_write(feed, &record);
}

void sampler_report(struct feed *feed, bool final)
{
    struct sampler *sampler = feed->sampler;
    int64_t now = feed->timebase->now.time;
    if (!sampler)
        return;
    if (final || now - sampler->reported >= REPORT_INTERVAL) {
        double each = sample_cost(feed);
        double most = 0;
        for (struct task *task = sampler->tasks.first; task; task = task->next) {
            if (task->looked.time == task->reported.time)
                continue;
            struct usage_times change = tasks_report(task, feed);
            double cost = each *
                          ((double)task->samples +
                           (task->perf.page ? SWITCH_COST * (double)change.switches : 0)) /
                          (double)change.time;
            most = cost > most ? cost : most;
            task->samples = 0;
        }
        sampler->cost = most;
        sampler->reported = now;
    }
    uint64_t state[SAMPLER_FIELDS] = {[SAMPLER_METHOD] = sampler->method,
                                      [SAMPLER_RATE] = sampler->rate,
                                      [SAMPLER_COST] = (uint64_t)(sampler->cost * 1e6)};
    if (memcmp(state, sampler->told, sizeof state) != 0) {
        memcpy(sampler->told, state, sizeof state);
        sampler_describe(feed);
    }
}

void sampler_close(struct feed *feed)
{
    if (!feed->sampler)
        return;
    feed->header->sampling.period = 0;
    feed->header->sampling.brief = false;
    retire_ended(feed, true, false);
    free(feed->sampler);
    feed->sampler = NULL;
}

double sampler_cost(const struct feed *feed)
{
    return feed->sampler ? feed->sampler->cost : 0;
}

int64_t sampler_patience(const struct feed *feed, int64_t longest)
{
    return feed->sampler && feed->sampler->patience < longest ? feed->sampler->patience : longest;
}
