#include "gpu/cuda/queues.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/calls.h"
#include "gpu/cuda/infer.h"
#include "gpu/cuda/items.h"
#include "gpu/cuda/timing.h"

/* Far more than the driver lets be in flight. */
#define HELD_LIMIT 65536

/* A kind is timed at least once in this much of its own running time. */
#define TIME_A_SAMPLE (500.0 * MICROSECOND)

#define UNKNOWN_LENGTH 2000

/* A wait that was this long did wait, and ended this long after the work. */
#define REAL_WAIT (10 * MICROSECOND)
#define WAKING (2 * MICROSECOND)

/* Two samples are placed on our clock no better than this. More overlap than that is real: other
 * threads' work came between a sample's events. */
#define JITTER (10 * MICROSECOND)

struct entry {
    struct launch launch;
    bool held;
    bool tight;   /* `done` is when it ended */
    int64_t done; /* a time by which it is known to have ended, or 0 */
};

struct queue {
    struct queue *next;
    struct context *context;
    uint64_t stream;
    CUstream handle; /* NULL if we cannot ask about it */
    bool holding;
    int64_t reached; /* the end of the last item reported */
    int64_t busy_at; /* when it was last seen to be working on all that it holds */
    struct entry *entries;
    struct placing *places;
    size_t count;
    size_t room;
};

static struct queue *queues;
static int64_t latency = 5 * MICROSECOND;

/* The last ticket given out before a stream was destroyed. Such launches may reach us later. */
static uint64_t outdated;

static struct queue *find_queue(const struct launch *launch)
{
    struct queue **link = &queues;
    while (*link && ((*link)->stream != launch->stream || (*link)->context != launch->context))
        link = &(*link)->next;
    struct queue *queue = *link ? *link : calloc(1, sizeof *queue);
    if (!queue)
        return NULL;
    *link = queue->next;
    queue->next = queues;
    queue->context = launch->context;
    queue->stream = launch->stream;
    if (launch->ticket > outdated && launch->handle != CU_STREAM_PER_THREAD)
        queue->handle = launch->handle;
    return queues = queue;
}

static bool make_room(struct queue *queue)
{
    if (queue->count < queue->room)
        return true;
    size_t room = queue->room ? 2 * queue->room : 16;
    void *entries =
        room <= HELD_LIMIT ? reallocarray(queue->entries, room, sizeof *queue->entries) : NULL;
    queue->entries = entries ? entries : queue->entries;
    void *places = entries ? reallocarray(queue->places, room, sizeof *queue->places) : NULL;
    queue->places = places ? places : queue->places;
    queue->room = places ? room : queue->room;
    return places;
}

/* Of the streams that a wait covered, only one can have been the last to finish. */
static void add_wait(const struct launch *wait)
{
    struct entry *only = NULL;
    int covered = 0;
    for (struct queue *queue = queues; queue; queue = queue->next) {
        if (queue->context != wait->context || (wait->stream && wait->stream != queue->stream))
            continue;
        size_t count = queue->count;
        while (count && queue->entries[count - 1].launch.time >= wait->time)
            count--;
        if (!count || queue->entries[count - 1].done)
            continue;
        only = &queue->entries[count - 1];
        only->done = wait->time + wait->blocked - (wait->blocked > REAL_WAIT ? WAKING : 0);
        covered += 1 + queue->holding;
    }
    if (covered == 1)
        only->tight = wait->blocked > REAL_WAIT;
}

void queues_add(const struct launch *launch)
{
    struct queue *queue = launch->type == LAUNCH_WAIT ? NULL : find_queue(launch);
    if (launch->type == LAUNCH_WAIT) {
        add_wait(launch);
    } else if (queue && launch->type == LAUNCH_HOLD) {
        queue->holding = true;
    } else if (queue && make_room(queue)) {
        queue->entries[queue->count++] = (struct entry){.launch = *launch, .held = queue->holding};
        queue->holding = false;
        queue->busy_at = 0;
    } else {
        calls_count_untimed(launch);
    }
}

static void learn(struct kind *kind, int64_t length)
{
    /* The first launch is often cold, so the second replaces it. */
    kind->results++;
    float weight = kind->results < 3 ? 1 : kind->results < 17 ? (float)kind->results - 1 : 16;
    kind->length = kind->length + ((float)length - kind->length) / weight;

    /* For the same reason, its samples thin out only gradually. */
    kind->sparsest = (uint32_t)smaller(1 + (int64_t)(TIME_A_SAMPLE / (kind->length + 1)),
                                       (int64_t)kind->results * kind->results);
}

static int64_t expected_length(const struct kind *kind)
{
    return kind->results ? (int64_t)kind->length : UNKNOWN_LENGTH;
}

static void report_inferred(struct queue *queue, size_t from, size_t to, int64_t until, bool tight)
{
    for (size_t i = from; i < to; i++) {
        const struct entry *entry = &queue->entries[i];
        const struct kind *kind = entry->launch.kind;
        queue->places[i] = (struct placing){.submitted = entry->launch.time,
                                            .expected = expected_length(kind),
                                            .held = entry->held,
                                            .elastic = kind->flags & GPU_COMMUNICATION};
    }
    infer_places(queue->places + from, to - from,
                 (struct bounds){queue->reached, until, tight, latency});
    for (size_t i = from; i < to; i++) {
        items_estimated(&queue->entries[i].launch, queue->places[i].start, queue->places[i].end,
                        GPU_INFERRED);
        queue->reached = queue->places[i].end;
    }
}

/* Reports the entries from `from` to the sample at `at`, if that has finished. */
static CUresult report_sampled(struct queue *queue, size_t from, size_t at)
{
    struct entry *entry = &queue->entries[at];
    struct launch *launch = &entry->launch;
    struct measure measure;
    CUresult result = timing_read(queue->context, launch->sample, launch->bytes, &measure);
    if (check_fault(result) == CUDA_ERROR_NOT_READY || rules.faulted)
        return CUDA_ERROR_NOT_READY;
    timing_release(queue->context, launch->sample);
    launch->sample = NULL;
    if (result)
        return result;

    int64_t excess = measure.end - measure.start - expected_length(launch->kind);
    if (launch->kind->results && excess > 0)
        measure.end -= smaller(excess, measure.doubt);
    if (!measure.queued && !launch->bytes && measure.start - launch->time < 10 * latency)
        latency += (measure.start - launch->time - latency) / 16;
    report_inferred(queue, from, at, measure.reached, measure.queued && !entry->held);
    int64_t start = queue->reached > measure.start ? queue->reached : measure.start;
    int64_t end = measure.end + (start - measure.start < JITTER ? start - measure.start : JITTER);
    queue->reached = end > start ? end : start;
    learn(launch->kind, queue->reached - start);
    items_estimated(launch, start, queue->reached, GPU_SAMPLED);
    return CUDA_SUCCESS;
}

static int64_t expected_end(const struct queue *queue, size_t from)
{
    int64_t end = queue->reached;
    for (const struct entry *entry = queue->entries + from; entry < queue->entries + queue->count;
         entry++)
        end = (end > entry->launch.time ? end : entry->launch.time) +
              expected_length(entry->launch.kind);
    return end;
}

/* Whether the entries from `from` on have finished, by asking the driver if that is safe. */
static bool found_idle(struct queue *queue, size_t from, int64_t quiet_since)
{
    const struct launch *last = &queue->entries[queue->count - 1].launch;
    if (!queue->context->handle)
        return !rules.faulted;
    if (last->time > quiet_since || rules.captures > 0 || rules.faulted)
        return false;
    if (!queue->handle)
        return expected_end(queue, from) < quiet_since - QUEUES_PATIENCE &&
               !callers_waiting(last->origin.thread);
    int64_t now = clock_now();
    CUresult result = check_fault(api.cuStreamQuery(queue->handle));
    if (result == CUDA_ERROR_NOT_READY)
        queue->busy_at = now;
    return result != CUDA_ERROR_NOT_READY && !rules.faulted;
}

static void collect(struct queue *queue, int64_t quiet_since)
{
    size_t from = 0;
    size_t at = 0;
    for (; at < queue->count; at++) {
        const struct entry *entry = &queue->entries[at];
        CUresult result =
            entry->launch.sample ? report_sampled(queue, from, at) : CUDA_ERROR_NOT_FOUND;
        int64_t reached;
        if (result == CUDA_ERROR_NOT_READY && from < at &&
            timing_reached(queue->context, entry->launch.sample, &reached)) {
            report_inferred(queue, from, at, reached,
                            !entry->held && reached > entry->launch.time + REAL_WAIT * 2);
            from = at;
        }
        if (result == CUDA_ERROR_NOT_READY)
            break;
        if (result && entry->done)
            report_inferred(queue, from, at + 1, entry->done, entry->tight);
        from = !result || entry->done ? at + 1 : from;
    }
    if (from < at && at == queue->count && found_idle(queue, from, quiet_since)) {
        bool tight = queue->busy_at && !queue->holding;
        int64_t now = clock_now();
        report_inferred(queue, from, at, tight ? (queue->busy_at + now) / 2 : now, tight);
        from = at;
    }
    queue->count -= from;
    memmove(queue->entries, queue->entries + from, queue->count * sizeof *queue->entries);
}

int64_t queues_collect(int64_t quiet_since)
{
    int64_t oldest = INT64_MAX;
    for (struct queue **link = &queues, *queue; (queue = *link);) {
        CUcontext handle = queue->context->handle;
        if (queue->count && (!handle || api.cuCtxPushCurrent_v2(handle) == CUDA_SUCCESS)) {
            collect(queue, quiet_since);
            if (handle)
                api.cuCtxPopCurrent_v2(&handle);
        }
        if (queue->count && queue->entries->launch.time < oldest)
            oldest = queue->entries->launch.time;
        if (queue->count || (queue->context->handle && queue->reached > quiet_since - SECOND)) {
            link = &queue->next;
            continue;
        }
        *link = queue->next;
        free(queue->entries);
        free(queue->places);
        free(queue);
    }
    return oldest;
}

void queues_forget_handle(CUstream handle)
{
    outdated = journal.opened;
    for (struct queue *queue = queues; queue; queue = queue->next)
        if (queue->handle == handle)
            queue->handle = NULL;
}

void queues_forget_context(const struct context *context)
{
    outdated = journal.opened;
    for (struct queue *queue = queues; queue; queue = queue->next) {
        if (queue->context != context)
            continue;
        if (queue->count)
            collect(queue, 0);
        queue->count = 0;
        queue->handle = NULL;
    }
}
