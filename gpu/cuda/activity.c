/*
 * CUPTI keeps a buffer back until every record in it is complete, and a busy GPU always has one
 * that is not. So buffers are sized to what the GPU finishes between two flushes: small for slow
 * kernels, which then show promptly, and large for fast ones, which then cost little. One that is
 * kept back for long is read in place, as far as its first unfinished record.
 */
#include "gpu/cuda/activity.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "gpu/cuda/calls.h"
#include "gpu/cuda/items.h"
#include "gpu/cuda/timing.h"

#define RECORD_ROOM 320
#define FEWEST_RECORDS 2
#define SMALL_RECORDS 256
#define GROWTH 4
#define LARGE_SIZE (1U << 20)
#define LARGE_RECORDS 8192 /* more than fit */
#define SPARE_LIMIT 16
#define LONG_KEPT (100 * MILLISECOND)

#define BUCKETS 16384
#define EXPECTED_LIMIT 131072

/* A call is stamped a moment before CUPTI makes its record. */
#define STAMP_LEAD MILLISECOND

/* How long a launch is awaited after its records should have come. A graph's may come late. */
#define PATIENCE (100 * MILLISECOND)
#define GRAPH_PATIENCE (30 * SECOND)

struct buffer {
    TAILQ_ENTRY(buffer) link;
    int64_t lent;
    size_t size;
    _Atomic bool returned;
    bool large;
    bool deferred;
    CUpti_Activity *last_read;
    _Alignas(8) uint8_t records[];
};

struct expected {
    TAILQ_ENTRY(expected) link;
    LIST_ENTRY(expected) in_bucket;
    uint32_t reported;
    struct launch launch;
};

/* CUPTI's threads add buffers, and only the collector removes them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, buffer) buffers = TAILQ_HEAD_INITIALIZER(buffers);
static TAILQ_HEAD(, buffer) spares = TAILQ_HEAD_INITIALIZER(spares);
static size_t spare_count;
static _Atomic size_t pace;
static _Atomic size_t dropped;

static TAILQ_HEAD(, expected) expectations = TAILQ_HEAD_INITIALIZER(expectations);
static LIST_HEAD(, expected) buckets[BUCKETS];
static size_t expected_count;
static size_t unreported;

static int64_t flushed;
static int64_t flushed_before;
static size_t counts[2];   /* of the records read since the last flush, and before it */
static int64_t enabled_at; /* 0 while records are off */

static struct buffer *take_spare(void)
{
    pthread_mutex_lock(&lock);
    struct buffer *buffer = TAILQ_FIRST(&spares);
    if (buffer) {
        TAILQ_REMOVE(&spares, buffer, link);
        spare_count--;
    }
    pthread_mutex_unlock(&lock);
    return buffer;
}

/* This runs inside a launch, which each change of buffer holds up for about 0.2 ms. So in a burst
 * they grow quickly, and large ones are reused, having been cleared by the collector. */
static void CUPTIAPI lend_buffer(uint8_t **records, size_t *size, size_t *most)
{
    bool large = pace > SMALL_RECORDS;
    *most = pace < FEWEST_RECORDS ? FEWEST_RECORDS : pace < LARGE_RECORDS ? pace : LARGE_RECORDS;
    *size = large ? LARGE_SIZE : (*most + 2) * RECORD_ROOM;
    pace = GROWTH * *most;
    struct buffer *buffer = large ? take_spare() : NULL;
    buffer = buffer ? buffer : calloc(1, sizeof *buffer + *size);
    *records = buffer ? buffer->records : NULL;
    if (!buffer)
        return;
    *buffer = (struct buffer){.lent = clock_now(), .size = *size, .large = large};
    pthread_mutex_lock(&lock);
    TAILQ_INSERT_TAIL(&buffers, buffer, link);
    pthread_mutex_unlock(&lock);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *records, size_t size,
                                 size_t used)
{
    (void)size;
    size_t count = 0;
    if (api.cuptiActivityGetNumDroppedRecords(context, stream, &count) == CUPTI_SUCCESS)
        dropped += count;
    /* Another tool's buffer would be handed to us if it used CUPTI first, unnoticed. */
    pthread_mutex_lock(&lock);
    struct buffer *buffer = TAILQ_FIRST(&buffers);
    while (buffer && buffer->records != records)
        buffer = TAILQ_NEXT(buffer, link);
    if (buffer) {
        buffer->size = used;
        buffer->returned = true;
    }
    pthread_mutex_unlock(&lock);
}

bool activity_enable(bool enabled)
{
    /* Not CUPTI_ACTIVITY_KIND_KERNEL, which makes kernels run one at a time. */
    static const CUpti_ActivityKind wanted[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
    CUptiResult result = enabled && !flushed
                             ? api.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer)
                             : CUPTI_SUCCESS;
    for (size_t i = 0; !result && i < COUNT(wanted); i++)
        result = (enabled ? api.cuptiActivityEnable : api.cuptiActivityDisable)(wanted[i]);
    uint8_t cleared = enabled; /* and put back for any tool that comes after us */
    api.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER,
                                  &(size_t){sizeof cleared}, &cleared);
    flushed = clock_now();
    enabled_at = enabled && !result ? flushed : 0;
    return api_check(result, "no full GPU tracing");
}

static void retire(struct expected *expected)
{
    TAILQ_REMOVE(&expectations, expected, link);
    LIST_REMOVE(expected, in_bucket);
    expected_count--;
    unreported -= !expected->reported;
    free(expected);
}

void activity_expect(const struct launch *launch)
{
    if (launch->sample)
        timing_release(launch->context, launch->sample);
    if (expected_count == EXPECTED_LIMIT)
        retire(TAILQ_FIRST(&expectations));
    struct expected *expected = malloc(sizeof *expected);
    if (!expected)
        return;
    expected->reported = 0;
    expected->launch = *launch;
    expected->launch.sample = NULL;
    TAILQ_INSERT_TAIL(&expectations, expected, link);
    LIST_INSERT_HEAD(&buckets[launch->correlation % BUCKETS], expected, in_bucket);
    expected_count++;
    unreported++;
}

static struct expected *find_expected(uint32_t correlation)
{
    struct expected *expected = LIST_FIRST(&buckets[correlation % BUCKETS]);
    while (expected && expected->launch.correlation != correlation)
        expected = LIST_NEXT(expected, in_bucket);
    return expected;
}

static bool is_graph(const struct expected *expected)
{
    return expected->launch.kind && expected->launch.kind->flags & GPU_GRAPH;
}

/* Returns false if the work is to be tried again, as its call may have yet to return. */
static bool report(struct buffer *buffer, struct work *work, int64_t epoch)
{
    struct expected *expected = find_expected(work->correlation);
    if (!expected && !buffer->deferred)
        return !(buffer->deferred = true);
    work->start -= (uint64_t)epoch;
    work->end -= (uint64_t)epoch;
    /* As records are switched on and off, work without a launch is reported by light tracing. */
    if (expected || (enabled_at && (int64_t)work->start > enabled_at + SECOND))
        items_traced(expected ? &expected->launch : NULL, work);
    if (expected) {
        unreported -= !expected->reported++;
        expected->launch.blocked = 0;
        if (expected->launch.grid)
            retire(expected);
    }
    return true;
}

/* Returns how many records it read, and sets `whole` unless it has to be read again. */
static size_t read_buffer(struct buffer *buffer, int64_t epoch, bool *whole)
{
    size_t count = 0;
    *whole = buffer->returned;
    for (CUpti_Activity *record = buffer->last_read;
         buffer->size &&
         api.cuptiActivityGetNextRecord(buffer->records, buffer->size, &record) == CUPTI_SUCCESS;
         buffer->last_read = record, count++) {
        struct work work;
        if (decode_record(record, &work) ? !report(buffer, &work, epoch) : !*whole) {
            *whole = false;
            break;
        }
    }
    return count;
}

static struct buffer *next_buffer(struct buffer *buffer, bool remove)
{
    if (remove && buffer->large)
        memset(buffer->records, 0, buffer->size);
    pthread_mutex_lock(&lock);
    struct buffer *next = buffer ? TAILQ_NEXT(buffer, link) : TAILQ_FIRST(&buffers);
    if (remove)
        TAILQ_REMOVE(&buffers, buffer, link);
    bool keep = remove && buffer->large && spare_count < SPARE_LIMIT;
    if (keep) {
        TAILQ_INSERT_HEAD(&spares, buffer, link);
        spare_count++;
    }
    pthread_mutex_unlock(&lock);
    if (remove && !keep)
        free(buffer);
    return next;
}

static bool in_use(void)
{
    return enabled_at || next_buffer(NULL, false) || expected_count;
}

void activity_flush(int64_t interval)
{
    if (!in_use() || clock_now() - flushed < interval)
        return;
    flushed_before = flushed;
    flushed = clock_now();
    counts[1] = counts[0] ? counts[0] : counts[1]; /* a pause does not shrink the buffers */
    counts[0] = 0;
    api.cuptiActivityFlushAll(0);
}

void activity_flush_all(void)
{
    activity_flush(0);
    if (in_use())
        api.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

/* Returns when the oldest launch with records still to come was made, if before `settled`. */
static int64_t expire(int64_t settled)
{
    int64_t oldest = settled;
    for (struct expected *next, *expected = TAILQ_FIRST(&expectations);
         expected && expected->launch.time < settled; expected = next) {
        next = TAILQ_NEXT(expected, link);
        const struct launch *launch = &expected->launch;
        bool awaited =
            is_graph(expected) &&
            expected->reported < (launch->kind->node_count ? launch->kind->node_count : 1);
        if (launch->time < settled - (awaited ? GRAPH_PATIENCE : PATIENCE)) {
            if (!expected->reported && launch->grid)
                calls_count_untimed(&(struct launch){.site = launch->site, .kind = launch->kind});
            retire(expected);
        } else if (awaited && !expected->reported && launch->time < oldest) {
            oldest = launch->time;
        }
    }
    return oldest;
}

int64_t activity_collect(void)
{
    static int64_t paced;
    int64_t settled = flushed;
    int64_t epoch = clock_read(CLOCK_REALTIME) - clock_now(); /* CUPTI's clock is the wall's */
    bool whole = false;
    for (struct buffer *buffer = NULL; !rules.faulted && (buffer = next_buffer(buffer, whole));) {
        whole = false;
        if (buffer->returned || buffer->lent < smaller(flushed - LONG_KEPT, flushed_before))
            counts[0] += read_buffer(buffer, epoch, &whole);
        if (!whole && buffer->lent < settled)
            settled = buffer->lent;
    }
    if (paced != flushed)
        pace = counts[0] > counts[1] ? counts[0] : counts[1];
    paced = flushed;
    if (dropped)
        backend->lose(atomic_exchange(&dropped, 0));
    bool awaited = unreported || settled < flushed;
    settled = rules.faulted ? 0 : expire(settled - STAMP_LEAD);
    return awaited ? settled : INT64_MAX;
}

void activity_abandon(void (*orphan)(const struct launch *launch))
{
    for (struct expected *expected; (expected = TAILQ_FIRST(&expectations)); retire(expected)) {
        expected->launch.correlation = 0;
        if (!expected->reported && expected->launch.context)
            orphan(&expected->launch);
    }
    TAILQ_INIT(&buffers); /* left allocated, as the next tool may yet be handed them */
}
