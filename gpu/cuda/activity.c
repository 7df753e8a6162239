/*
 * CUPTI keeps a buffer back until every record in it is complete, and a busy GPU always has one
 * that is not. So buffers are sized to what the GPU finishes in a few milliseconds: small for slow
 * kernels, which then show promptly, and large for fast ones, which then cost little.
 */
#include "gpu/cuda/activity.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "gpu/cuda/api.h"
#include "gpu/cuda/launches.h"
#include "libclient/backend.h"
#include "transport/clock.h"

#define RECORD_ROOM 320
#define FEWEST_RECORDS 2
#define MOST_RECORDS 512

/* A call is stamped a moment before CUPTI makes its record. */
#define STAMP_LEAD MILLISECOND

struct buffer {
    TAILQ_ENTRY(buffer) link;
    int64_t lent;
    _Alignas(8) uint8_t records[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, buffer) lent = TAILQ_HEAD_INITIALIZER(lent);
static _Atomic size_t records_lately;
static _Atomic size_t records_before;

static void CUPTIAPI lend_buffer(uint8_t **records, size_t *size, size_t *most)
{
    size_t pace = (records_lately > records_before ? records_lately : records_before) / 2;
    *most = pace < FEWEST_RECORDS ? FEWEST_RECORDS : pace > MOST_RECORDS ? MOST_RECORDS : pace;
    *size = (*most + 2) * RECORD_ROOM;
    struct buffer *buffer = malloc(sizeof *buffer + *size);
    *records = buffer ? buffer->records : NULL;
    if (!buffer)
        return;
    pthread_mutex_lock(&lock);
    buffer->lent = clock_now();
    TAILQ_INSERT_TAIL(&lent, buffer, link);
    pthread_mutex_unlock(&lock);
}

struct item {
    const char *name;
    uint64_t start;
    uint64_t end;
    uint32_t device;
    uint32_t stream;
    uint32_t correlation;
    uint64_t bytes;
};

#define ITEM(record, item_name, item_bytes)                                                        \
    (struct item)                                                                                  \
    {                                                                                              \
        item_name, (record)->start, (record)->end, (record)->deviceId, (record)->streamId,         \
            (record)->correlationId, item_bytes                                                    \
    }

static const char *copy_name(uint8_t kind)
{
    static const char *const names[] = {[CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN] = "memcpy",
                                        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = "memcpy HtoD",
                                        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = "memcpy DtoH",
                                        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = "memcpy HtoA",
                                        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = "memcpy AtoH",
                                        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOA] = "memcpy AtoA",
                                        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOD] = "memcpy AtoD",
                                        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOA] = "memcpy DtoA",
                                        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = "memcpy DtoD",
                                        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = "memcpy HtoH",
                                        [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = "memcpy PtoP"};
    return names[kind < sizeof names / sizeof *names ? kind : 0];
}

/* Later versions of these structs begin as these do. */
static struct item read_record(const CUpti_Activity *record)
{
    const CUpti_ActivityKernel9 *kernel = (const void *)record;
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    const CUpti_ActivityMemcpyPtoP4 *peer_copy = (const void *)record;
    const CUpti_ActivityMemset4 *set = (const void *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return ITEM(kernel, kernel->name ? kernel->name : "kernel", 0);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return ITEM(copy, copy_name(copy->copyKind), copy->bytes);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return ITEM(peer_copy, copy_name(peer_copy->copyKind), peer_copy->bytes);
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return ITEM(set, "memset", set->bytes);
    default:
        return (struct item){0};
    }
}

static void report_item(const struct item *item)
{
    uint64_t submitted = launches_time(item->correlation);
    if (!submitted || submitted > item->start)
        submitted = item->start;
    uint64_t field[GPU_FIELDS] = {[GPU_SITE] = zt_backend_site(SITE_GPU, item->name, 0),
                                  [GPU_DEVICE] = api_device_site(item->device),
                                  [GPU_QUEUE] = item->stream,
                                  [GPU_TICKET] = item->correlation,
                                  [GPU_SUBMITTED] = submitted,
                                  [GPU_WAIT] = item->start - submitted,
                                  [GPU_LENGTH] = item->end - item->start,
                                  [GPU_BYTES] = item->bytes};
    zt_backend_record(RECORD_GPU_ITEM, field, GPU_FIELDS);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *records, size_t size,
                                 size_t used)
{
    (void)size;
    size_t count = 0;
    for (CUpti_Activity *record = NULL;
         used && api.cuptiActivityGetNextRecord(records, used, &record) == CUPTI_SUCCESS; count++) {
        struct item item = read_record(record);
        /* Times of 0 mark work that had not finished at the last collection. */
        if (item.start && item.end >= item.start)
            report_item(&item);
    }
    records_lately += count;
    size_t dropped = 0;
    if (api.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS &&
        dropped)
        zt_backend_lose(dropped);

    /* Another tool's buffer may be handed to us if it used CUPTI first. */
    struct buffer *buffer;
    pthread_mutex_lock(&lock);
    for (buffer = TAILQ_FIRST(&lent); buffer && buffer->records != records;)
        buffer = TAILQ_NEXT(buffer, link);
    if (buffer)
        TAILQ_REMOVE(&lent, buffer, link);
    pthread_mutex_unlock(&lock);
    free(buffer);
}

static uint64_t CUPTIAPI timestamp(void)
{
    return (uint64_t)clock_now();
}

bool activity_register(void)
{
    return api_check(api.cuptiActivityRegisterTimestampCallback(timestamp),
                     "setting CUPTI's clock") &&
           api_check(api.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer),
                     "registering with CUPTI");
}

bool activity_enable(bool enabled)
{
    /* Not CUPTI_ACTIVITY_KIND_KERNEL, which makes kernels run one at a time. */
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
    bool done = true;
    for (size_t i = 0; done && i < sizeof kinds / sizeof *kinds; i++)
        done = api_check((enabled ? api.cuptiActivityEnable : api.cuptiActivityDisable)(kinds[i]),
                         "switching CUPTI's records");
    return done;
}

/* Returns a time before which all submitted work has been reported. */
static uint64_t flush(void)
{
    int64_t settled = clock_now();
    api.cuptiActivityFlushAll(0);
    pthread_mutex_lock(&lock);
    if (!TAILQ_EMPTY(&lent) && TAILQ_FIRST(&lent)->lent < settled)
        settled = TAILQ_FIRST(&lent)->lent;
    pthread_mutex_unlock(&lock);
    return (uint64_t)(settled - STAMP_LEAD);
}

void activity_collect(void)
{
    /* Announced one round late: some items went into the ring of CUPTI's own thread, and the
     * publisher must have had time to read them. */
    static uint64_t settled;
    if (settled)
        zt_backend_record(RECORD_GPU_SETTLED, &settled, SETTLED_FIELDS);
    settled = flush();
    records_before = atomic_exchange(&records_lately, 0);
}

void activity_collect_last(void)
{
    uint64_t settled = flush();
    api.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    zt_backend_record(RECORD_GPU_SETTLED, &settled, SETTLED_FIELDS);
}
