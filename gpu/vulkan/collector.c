#include "gpu/vulkan/collector.h"

#include <stdlib.h>

#include "gpu/vulkan/crash.h"
#include "gpu/vulkan/items.h"
#include "gpu/vulkan/memory.h"
#include "transport/bell.h"

#define INTERVAL (20 * MILLISECOND)
#define EXAMINE_INTERVAL (500 * MILLISECOND)

/* A submission is stamped a moment before its queue says so. */
#define STAMP_TIME MILLISECOND

/* The first is for starting and ending the thread. The second covers the devices' list, and all
 * that their queues keep for the collector. */
static pthread_mutex_t life_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device *devices;
static pthread_t thread;
static bool running;
static _Atomic uint32_t stop;

static struct submission *oldest(struct queue *queue)
{
    pthread_mutex_lock(&queue->device->lock);
    struct submission *first = queue->first;
    pthread_mutex_unlock(&queue->device->lock);
    return first;
}

static void retire(struct queue *queue)
{
    pthread_mutex_lock(&queue->device->lock);
    struct submission *submission = queue->first;
    if (!(queue->first = submission->next))
        queue->last = &queue->first;
    pthread_mutex_unlock(&queue->device->lock);
    queue->collected = submission->progress;
    queue->moved = queue->told_stuck = 0;
    submission_free(submission);
}

/* A driver that has given up on work may signal its semaphores all the same, so where the GPU was
 * to copy a time at the end, that is the proof. It is the only one once the device is lost. */
static bool finished(const struct submission *submission, uint64_t progress)
{
    struct queue *queue = submission->queue;
    uint32_t end = submission->end_mark;
    if (end == NO_MARK || !device_family(queue->device, queue->family)->resets)
        return submission->progress <= progress;
    return submission->own.chunks[end / CHUNK_MARKS]->page->results[end % CHUNK_MARKS] &&
           (submission->progress <= progress || queue->device->lost);
}

/* Returns false if the device turns out to be lost. */
static bool collect(struct queue *queue)
{
    struct device *device = queue->device;
    uint64_t progress = 0;
    if (oldest(queue) && !device->lost &&
        device->next.GetSemaphoreCounterValue(device->handle, queue->progress, &progress) ==
            VK_ERROR_DEVICE_LOST)
        return false;
    progress = progress <= queue->submitted ? progress : 0;
    int64_t now = clock_now();

    /* Untimed work has finished if later work has. */
    pthread_mutex_lock(&device->lock);
    for (const struct submission *each = queue->first; device->lost && each; each = each->next)
        progress = finished(each, 0) ? each->progress : progress;
    pthread_mutex_unlock(&device->lock);

    for (struct submission *submission; (submission = oldest(queue)); retire(queue)) {
        bool overdue =
            submission->progress <= progress && queue->moved && now - queue->moved > SECOND;
        if (!finished(submission, progress) && !overdue)
            break;
        items_report(submission, now);
    }
    return true;
}

static void report_loss(struct device *device)
{
    if (atomic_exchange(&device->lost, true))
        return;
    for (struct queue *queue = device->queues; queue; queue = queue->next) {
        collect(queue);
        marks_read_checkpoints(queue);
    }
    crash_report(device, 0);
}

void collector_note_loss(struct device *device)
{
    pthread_mutex_lock(&lock);
    report_loss(device);
    pthread_mutex_unlock(&lock);
}

/* Work is stuck while neither it ends nor any of its breadcrumbs comes. */
static void examine(struct queue *queue, const struct submission *submission, int64_t now)
{
    if (!queue->moved)
        queue->moved = queue->examined = now;
    int64_t limit = policy_setting(SETTING_STUCK) * SECOND;
    if (!limit || now - queue->examined < EXAMINE_INTERVAL)
        return;
    const struct outline *outline = outline_build(submission, &(struct carried){0});
    uint64_t position = 0;
    for (uint32_t i = 0; outline && i < outline->mark_count; i++)
        position += outline->marks[i].finished;
    if (queue->examined != queue->moved && position != queue->position)
        queue->moved = now - 1;
    queue->position = position;
    queue->examined = now;
    if (now - queue->moved >= limit && !queue->told_stuck) {
        for (struct queue *each = queue->device->queues; each; each = each->next)
            each->told_stuck = true;
        crash_report(queue->device, now - queue->moved);
    }
}

/* Returns when the oldest work not yet reported was submitted. */
static int64_t gather(struct device *device)
{
    int64_t settled = clock_now() - STAMP_TIME;
    for (struct queue *queue = device->queues; queue; queue = queue->next) {
        int64_t submitting = queue->submitting;
        settled = submitting && submitting < settled ? submitting : settled;
        if (!collect(queue))
            report_loss(device);
        const struct submission *submission = oldest(queue);
        settled = submission && submission->submitted < settled ? submission->submitted : settled;
        if (submission && !device->lost)
            examine(queue, submission, clock_now());
    }
    return settled;
}

static void announce_settled(int64_t settled)
{
    backend->record(RECORD_GPU_SETTLED, (uint64_t[]){(uint64_t)settled, GPU_API_VULKAN},
                    SETTLED_FIELDS, NULL, 0);
}

static int64_t gather_all(void)
{
    static int64_t plotted;
    policy_follow();
    bool plotting = policy_watched() && clock_now() - plotted >= SECOND;
    plotted = plotting ? clock_now() : plotted;
    int64_t settled = clock_now();
    for (struct device *device = devices; device; device = device->later) {
        int64_t own = gather(device);
        settled = own < settled ? own : settled;
        if (plotting && policy_setting(SETTING_GPU) != GPU_OFF)
            memory_plot_all(device);
    }
    return settled;
}

static void *run(void *unused)
{
    pthread_setname_np(pthread_self(), "zonetop-vulkan");
    for (int64_t settled = 0; !bell_wait(&stop, INTERVAL);) {
        /* A round late, so that the publisher has read the other threads' part of it. */
        if (settled)
            announce_settled(settled);
        pthread_mutex_lock(&lock);
        settled = gather_all();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void end_thread(void)
{
    if (!running)
        return;
    bell_ring(&stop);
    pthread_join(thread, NULL);
    running = false;
}

static void finish(void)
{
    pthread_mutex_lock(&life_lock);
    end_thread();
    pthread_mutex_lock(&lock);
    if (devices)
        announce_settled(gather_all());
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&life_lock);
}

/* A child has neither the thread nor the use of its parent's devices. */
static void after_fork(void)
{
    life_lock = lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    devices = NULL;
    running = false;
}

static void prepare_for_the_end(void)
{
    pthread_atfork(NULL, NULL, after_fork);
    atexit(finish);
}

void collector_add(struct device *device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_the_end);
    pthread_mutex_lock(&life_lock);
    pthread_mutex_lock(&lock);
    device->later = devices;
    devices = device;
    policy_follow();
    pthread_mutex_unlock(&lock);
    if (!running && !(running = module_start_thread(&thread, run)))
        module_notice("Vulkan work is counted but not timed: cannot start a thread to collect it");
    pthread_mutex_unlock(&life_lock);
}

void collector_remove(struct device *device)
{
    pthread_mutex_lock(&life_lock);
    pthread_mutex_lock(&lock);
    gather_all();
    for (struct queue *queue = device->queues; queue; queue = queue->next)
        while (oldest(queue))
            retire(queue);
    struct device **link = &devices;
    while (*link && *link != device)
        link = &(*link)->later;
    *link = *link ? device->later : NULL;
    pthread_mutex_unlock(&lock);
    if (!devices) {
        end_thread();
        announce_settled(0);
    }
    pthread_mutex_unlock(&life_lock);
}
