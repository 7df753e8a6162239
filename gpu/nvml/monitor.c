#include "gpu/nvml/monitor.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/nvml/library.h"
#include "gpu/nvml/reading.h"
#include "transport/clock.h"

#define INTERVAL SECOND

/* Rates need two readings, over 100 ms apart. */
#define FIRST_INTERVAL (200 * MILLISECOND)

#define WAIT_MILLISECONDS 50
#define BACKLOG_LIMIT 1024

static GAsyncQueue *records;
static pthread_t thread;
static _Atomic bool starting;
static _Atomic bool stopping;

/* The text follows the record in one allocation. */
static void post(struct record record)
{
    if (g_async_queue_length(records) > BACKLOG_LIMIT)
        return;
    struct record *copy = g_malloc(sizeof record + record.length);
    *copy = record;
    copy->text = memcpy(copy + 1, record.text, record.length);
    g_async_queue_push(records, copy);
}

static void read_all(GArray *gauges)
{
    for (uint32_t i = 0; i < gauges->len && !stopping; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        struct record record = {.kind = RECORD_DEVICE, .fields = DEVICE_FIELDS};
        gauge_read(&g_array_index(gauges, struct gauge, i), record.field, text);
        record.text = text->str;
        record.length = MIN(text->len, TEXT_LIMIT);
        post(record);
    }
}

static void await_errors(const GArray *gauges, void *events, int64_t until)
{
    while (!stopping && clock_now() < until) {
        struct nv_event event = {0};
        int result = nvml.EventSetWait_v2(events, &event, WAIT_MILLISECONDS);
        if (result && result != NV_ERROR_TIMEOUT)
            g_usleep((gulong)WAIT_MILLISECONDS * 1000);
        for (uint32_t i = 0; !result && i < gauges->len; i++) {
            const struct gauge *gauge = &g_array_index(gauges, struct gauge, i);
            if (gauge->device == event.device)
                post((struct record){.kind = RECORD_DEVICE_ERROR,
                                     .fields = DEVICE_ERROR_FIELDS,
                                     .field = {[DEVICE_ERROR_XID] = event.data},
                                     .text = gauge->uuid,
                                     .length = strlen(gauge->uuid)});
        }
    }
}

static void *run(void *unused)
{
    g_autoptr(GArray) gauges = g_array_new(false, false, sizeof(struct gauge));
    unsigned count = 0;
    void *events = NULL;
    if (nvml_load() && !nvml.DeviceGetCount_v2(&count))
        nvml.EventSetCreate(&events);
    for (unsigned index = 0; index < count; index++) {
        struct gauge gauge;
        if (!gauge_open(&gauge, index))
            continue;
        g_array_append_val(gauges, gauge);
        nvml.DeviceRegisterEvents(gauge.device, NV_EVENT_XID, events);
    }
    for (int64_t interval = FIRST_INTERVAL; gauges->len && !stopping; interval = INTERVAL) {
        int64_t began = clock_now();
        read_all(gauges);
        starting = false;
        await_errors(gauges, events, MAX(began + interval, clock_now() + FIRST_INTERVAL));
    }
    starting = false;
    return unused;
}

/* NVML's destructors must not run under the thread, but a hung driver must not keep us either. */
static void stop(void)
{
    stopping = true;
    struct timespec limit = clock_timespec(clock_read(CLOCK_REALTIME) + SECOND);
    pthread_timedjoin_np(thread, NULL, &limit);
}

void monitor_start(void)
{
    if (records)
        return;
    records = g_async_queue_new();
    starting = true;
    if (pthread_create(&thread, NULL, run, NULL) == 0)
        atexit(stop);
    else
        starting = false;
}

bool monitor_starting(void)
{
    return starting;
}

const struct record *monitor_next(void)
{
    static struct record *last;
    g_free(last);
    return last = records ? g_async_queue_try_pop(records) : NULL;
}
