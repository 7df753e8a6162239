#include "trace/device.h"

#include "trace/model.h"

#define LONG_PAUSE (500 * MICROSECOND)
#define LONG_WAIT (200 * MICROSECOND)

/* A gap that has lasted this long is accounted for as it passes. */
#define ONGOING (100 * MILLISECOND)

/* Common kernels may come between a gap and the new kernel that it was for. */
#define WARM_UP_JOBS 64

/* One hung kernel must not make the device hoard jobs for ever. */
#define JOB_LIMIT (1U << 18)

struct device *device_new(uint32_t process, uint32_t name)
{
    struct device *device = g_new0(struct device, 1);
    device->is.process = process;
    device->is.name = name;
    device->jobs = g_array_new(false, false, sizeof(struct job));
    device->seen = g_array_new(false, true, sizeof(uint8_t));
    device->is.blocked_in = NO_NAME;
    return device;
}

void device_free(struct device *device)
{
    g_array_unref(device->jobs);
    g_array_unref(device->seen);
    shares_clear(&device->pause);
    shares_clear(&device->warm_up);
    shares_clear(&device->tail);
    g_free(device);
}

void device_archive(struct archive *archive, struct device *device, const struct sizes *sizes)
{
    ARCHIVE(archive, device->is);
    archive_array(archive, device->jobs);
    archive_array(archive, device->seen);
    shares_archive(archive, &device->pause, sizes);
    shares_archive(archive, &device->warm_up, sizes);
    shares_archive(archive, &device->tail, sizes);
    archive_require(archive, device->is.process < sizes->processes &&
                                 device->is.name < sizes->names &&
                                 index_or_none(device->is.blocked_in, sizes->names));
    for (uint32_t i = 0; i < device->jobs->len; i++) {
        const struct job *job = &g_array_index(device->jobs, struct job, i);
        archive_require(archive, job->topic < FIRST_IDLE_TOPIC && job->name < sizes->names &&
                                     index_or_none(job->blocked_in, sizes->names));
    }
}

struct pass {
    struct trace *trace;
    struct device *device;
    uint32_t index;
    uint64_t tid; /* whose lane was last looked up */
    uint32_t lane;
    bool estimated;
    bool pausing;
    bool trailing;
};

static void add(const struct pass *pass, enum topic topic, uint32_t lane, uint32_t name,
                int64_t until)
{
    struct share share = {
        topic, pass->index, lane, name, (double)(until - pass->device->is.time), pass->estimated};
    shares_add(&pass->trace->current->shares, share);
    if (pass->pausing)
        shares_add(&pass->device->pause, share);
    if (pass->trailing)
        shares_add(&pass->device->tail, share);
    pass->device->is.time = until;
}

static void pass_busy(const struct pass *pass, int64_t limit)
{
    for (enum topic topic = 0; topic < FIRST_IDLE_TOPIC; topic++)
        if (MIN(pass->device->is.until[topic], limit) > pass->device->is.time)
            add(pass, topic, NONE, NO_NAME, MIN(pass->device->is.until[topic], limit));
}

static void pass_idle(struct pass *pass, enum topic topic, uint64_t tid, int64_t limit)
{
    struct device *device = pass->device;
    if (tid != pass->tid && limit > device->is.time) {
        pass->tid = tid;
        pass->lane = trace_thread_lane(pass->trace, device->is.process, tid);
    }
    if (topic == TOPIC_SYNC && device->is.blocked_in != NO_NAME && device->is.time < limit)
        add(pass, topic, pass->lane, device->is.blocked_in, limit);
    struct doings *doings = pass->lane == NONE || device->is.time >= limit
                                ? &(struct doings){0}
                                : &trace_lane(pass->trace, pass->lane)->doings;
    for (int64_t since = device->is.time; device->is.time < limit;) {
        int64_t until = limit;
        uint32_t name = doings_at(doings, device->is.time, &until);
        name = name != NO_NAME ? name : doings_function_at(doings, since, device->is.time, &until);
        add(pass, topic, pass->lane, name, until);
    }
}

static int64_t idle_since(const struct device *device)
{
    return MAX(device->is.until[TOPIC_COMPUTE],
               MAX(device->is.until[TOPIC_COPY], device->is.until[TOPIC_COMMUNICATION]));
}

static void begin_pause(struct pass *pass)
{
    if (pass->device->is.since_pause)
        shares_clear(&pass->device->pause);
    pass->device->is.since_pause = 0;
    pass->pausing = true;
}

static void note_warm_up(struct device *device, const struct job *job)
{
    if (device->tail.table)
        shares_clear(&device->tail);
    if (job->topic == TOPIC_COPY)
        return;
    if (job->name >= device->seen->len)
        g_array_set_size(device->seen, job->name + 1);
    if (!device->seen->data[job->name] && device->is.since_pause < WARM_UP_JOBS) {
        shares_merge(&device->warm_up, &device->pause, 1);
        shares_clear(&device->pause);
    }
    device->seen->data[job->name] = true;
    device->is.since_pause += device->is.since_pause < WARM_UP_JOBS;
}

static void pass_gap(struct pass *pass, const struct job *job)
{
    struct device *device = pass->device;
    int64_t since = idle_since(device);
    int64_t ready = MAX(job->submitted, since);
    int64_t end = job->start - ready > LONG_WAIT ? ready : job->start;
    if (job->start - since > LONG_PAUSE)
        begin_pause(pass);
    if (ready - since > LONG_PAUSE) {
        pass_idle(pass, TOPIC_INPUT, job->tid, end);
        device->is.credit = 0;
    } else if (job->submitted < since && !job->blocked) {
        pass_idle(pass, TOPIC_LAUNCH, job->tid, end);
    } else {
        pass_idle(pass, TOPIC_SYNC, job->tid,
                  job->blocked ? end : MIN(end, since + device->is.credit));
        pass_idle(pass, TOPIC_LAUNCH, job->tid, end);
        device->is.credit = MAX(device->is.credit - (end - since), 0);
    }
    pass_idle(pass, TOPIC_QUEUED, job->tid, job->start);
    pass->pausing = false;
}

static void pass_job(struct pass *pass, const struct job *job)
{
    struct device *device = pass->device;
    if (!device->is.time)
        device->is.time = job->start;
    pass_busy(pass, job->start);
    pass->estimated = job->estimated;
    if (job->blocked) {
        device->is.credit = job->blocked;
        device->is.blocked_in = job->blocked_in;
    }
    if (device->is.time < job->start)
        pass_gap(pass, job);
    device->is.until[job->topic] = MAX(device->is.until[job->topic], job->end);
    steps_add_launch(pass->trace, device->is.process, job);
    device->is.last = *job;
    note_warm_up(device, job);
}

static int compare_jobs(const void *left, const void *right)
{
    int64_t a = ((const struct job *)left)->start;
    int64_t b = ((const struct job *)right)->start;
    return (a > b) - (a < b);
}

void device_advance(struct trace *trace, uint32_t index, int64_t settled, bool final)
{
    struct device *device = trace_device(trace, index);
    struct pass pass = {.trace = trace,
                        .device = device,
                        .index = index,
                        .lane = NONE,
                        .estimated = device->is.last.estimated};
    if (settled <= device->is.time && !final && device->jobs->len < JOB_LIMIT)
        return;
    g_array_sort(device->jobs, compare_jobs);
    const struct job *jobs = (const struct job *)device->jobs->data;
    uint32_t due = 0;
    for (; due < device->jobs->len &&
           (final || jobs[due].start <= settled || device->jobs->len - due >= JOB_LIMIT / 2);
         due++)
        pass_job(&pass, &jobs[due]);
    g_array_remove_range(device->jobs, 0, due);
    if (!device->is.time)
        return;
    pass_busy(&pass, final ? INT64_MAX : settled);
    if (!final && !device->jobs->len && settled - idle_since(device) > ONGOING) {
        begin_pause(&pass);
        pass.trailing = true;
        pass_idle(&pass, TOPIC_INPUT, device->is.last.tid, settled);
    }
}
