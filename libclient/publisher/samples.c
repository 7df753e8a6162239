#include "libclient/publisher/samples.h"

#include "libclient/sampling.h"

#define TRAY_AGE (100 * MILLISECOND)

/* How far the kernel's count of running time and the samples that we have read may be apart. */
#define UNREAD_TIME (10 * MILLISECOND)
#define SETTLE_TIME (LOOK_LONGEST + 50 * MILLISECOND)

int64_t samples_cpu_time(const struct feed *feed)
{
    clockid_t clock;
    struct timespec used;
    return clock_getcpuclockid(feed->card.pid, &clock) || clock_gettime(clock, &used)
               ? 0
               : used.tv_sec * SECOND + used.tv_nsec;
}

void samples_write(struct feed *feed, uint32_t tid, int64_t time, int64_t length, uint64_t count,
                   const struct stack *stack)
{
    feed_write(feed, &(struct record){.kind = RECORD_SAMPLE,
                                      .fields = SAMPLE_FIELDS,
                                      .field = {[SAMPLE_TID] = tid,
                                                [SAMPLE_TIME] = (uint64_t)time,
                                                [SAMPLE_LENGTH] = (uint64_t)length,
                                                [SAMPLE_COUNT] = count},
                                      .text = (const char *)stack->spots,
                                      .length = stack->count * sizeof *stack->spots});
    feed->encoder.events += count != 0;
    feed->sampler->owed -= count ? length : 0;
}

static void write_mark(struct feed *feed, uint32_t tid, int64_t length, uint32_t code)
{
    int64_t count = length / feed->sampler->period;
    samples_write(feed, tid, feed->timebase->now.time, length, count ? (uint64_t)count : 1,
                  &(struct stack){1, {spot_make(code, 0)}});
}

/* NULL past the last. */
static struct tray *tray_at(const struct feed *feed, uint32_t index)
{
    const struct sampling *sampling = &feed->header->sampling;
    uint32_t size = sampling->tray_size;
    return sampling->trays && index < sampling->tray_count && index < TRAY_LIMIT &&
                   size >= sizeof(struct tray)
               ? feed_at(feed, (uintptr_t)sampling->trays + (size_t)index * size, size)
               : NULL;
}

static struct sight tray_sight(const struct feed *feed, const struct tray *tray)
{
    return stacks_sight(&tray->snapshot,
                        feed->header->sampling.tray_size - offsetof(struct tray, snapshot));
}

/* The handler finds the thread just as the kernel did. */
static struct tray *find_tray(const struct feed *feed, uint32_t tid,
                              const struct perf_sample *sample)
{
    struct tray *best = NULL;
    struct tray *tray;
    for (uint32_t i = 0; (tray = tray_at(feed, i)); i++)
        if (tray->state == TRAY_FULL && tray->tid == tid && tray->time >= sample->time &&
            tray->snapshot.registers.pc == sample->sight.registers.pc &&
            tray->snapshot.registers.sp == sample->sight.registers.sp &&
            (!best || tray->time < best->time))
            best = tray;
    return best;
}

void samples_read_ring(struct feed *feed, struct task *task, int64_t until)
{
    struct sampler *sampler = feed->sampler;
    struct stack stack;
    for (struct perf_sample sample; perf_next(&task->perf, until, &sample);) {
        task->unsampled -= (int64_t)(sample.lost ? sample.lost : 1) * task->perf.period;
        if (sample.lost) {
            write_mark(feed, task->tid, (int64_t)sample.lost * task->perf.period, CODE_LOST);
            continue;
        }
        struct tray *tray = sampler->signalled ? find_tray(feed, task->tid, &sample) : NULL;
        struct sight python = tray ? tray_sight(feed, tray) : (struct sight){0};
        sample.sight.frames = python.frames;
        sample.sight.frame_count = python.frame_count;
        sample.sight.frames_cut = python.frames_cut;
        stacks_unwind(feed, &sample.sight, &stack);
        samples_write(feed, task->tid, sample.time, task->perf.period, 1, &stack);
        if (tray)
            tray->state = TRAY_EMPTY;
        task->samples++;
        sampler->samples++;
        sampler->handled += tray != NULL;
    }
}

void samples_read_trays(struct feed *feed, int64_t now)
{
    struct sampler *sampler = feed->sampler;
    struct stack stack;
    struct tray *tray;
    for (uint32_t i = 0; (tray = tray_at(feed, i)); i++) {
        if (tray->state != TRAY_FULL || (!tray->periods && now - tray->time < TRAY_AGE))
            continue;
        struct task *task = sampler->tasks.first;
        while (task && task->tid != tray->tid)
            task = task->next;
        if (tray->periods && tray->time >= sampler->reported - SECOND &&
            !(task && task->perf.page)) {
            struct sight sight = tray_sight(feed, tray);
            stacks_unwind(feed, &sight, &stack);
            samples_write(feed, tray->tid, tray->time, tray->period * tray->periods, 1, &stack);
        }
        sampler->handled++;
        if (task)
            task->samples++;
        tray->state = TRAY_EMPTY;
    }
}

/* Without privilege, perf drops the samples that fall in the kernel. Some of the running time is
 * kept back for samples that are not yet due, or not yet read. */
void samples_add_running(struct feed *feed, struct task *task, int64_t running)
{
    int64_t period = feed->sampler->period;
    task->unsampled += running;
    int64_t missing = (task->unsampled - period - UNREAD_TIME) / period * period;
    if (missing > 0) {
        write_mark(feed, task->tid, missing, CODE_KERNEL);
        task->unsampled -= missing;
    } else if (task->unsampled < -UNREAD_TIME) {
        task->unsampled = -UNREAD_TIME; /* a virtual machine's host had the CPU */
    }
}

/* CPU time that stays unaccounted for is of threads that came and went, found no ring or tray, or
 * block the signal. If there is much of it, new threads start with a timer. */
void samples_settle(struct feed *feed, int64_t now)
{
    struct sampler *sampler = feed->sampler;
    int64_t used = samples_cpu_time(feed);
    sampler->owed += sampler->used && used ? used - sampler->used : 0;
    sampler->used = used;
    sampler->owed = sampler->owed < -SETTLE_TIME ? -SETTLE_TIME : sampler->owed;
    sampler->least_owed = sampler->owed < sampler->least_owed ? sampler->owed : sampler->least_owed;
    if (now - sampler->settled < SETTLE_TIME)
        return;
    int64_t lost = sampler->least_owed - (sampler->busy + 1) * (sampler->period + UNREAD_TIME);
    if (lost >= sampler->period)
        write_mark(feed, TID_VARIOUS, lost, CODE_LOST);
    if (lost > SETTLE_TIME / 20 && sampler->method == METHOD_PERF) {
        feed->header->sampling.period = sampler->period;
        feed->header->sampling.brief = true;
    }
    sampler->least_owed = sampler->owed;
    sampler->settled = now;
}
