#include "gpu/vulkan/collector.h"

#include <stdlib.h>

#include "gpu/vulkan/crash.h"
#include "gpu/vulkan/items.h"
#include "gpu/vulkan/memory.h"
#include "transport/bell.h"

#define INTERVAL (20 * MILLISECOND)
#define EXIT_PATIENCE (2 * SECOND)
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

/* The GPU is to copy the time at its end to where we can read it. */
static bool awaits_stamp(const struct submission *submission)
{
    return submission->end_mark != NO_MARK &&
           device_family(submission->queue->device, submission->queue->family)->resets;
}

static bool stamped(const struct submission *submission)
{
    uint32_t end = submission->end_mark;
    return awaits_stamp(submission) &&
           submission->own.chunks[end / CHUNK_MARKS]->page->results[end % CHUNK_MARKS];
}

/* How far the queue has come, without asking the driver. Untimed work has finished if later work
 * has. */
static uint64_t stamped_progress(struct queue *queue)
{
    uint64_t progress = 0;
    pthread_mutex_lock(&queue->device->lock);
    for (const struct submission *each = queue->first; each; each = each->next)
        progress = stamped(each) ? each->progress : progress;
    pthread_mutex_unlock(&queue->device->lock);
    return progress;
}

/* A driver that has given up on work may signal its semaphores all the same, so where there is to
 * be a stamp, it is waited for a while. */
static bool finished(const struct submission *submission, uint64_t progress, int64_t now)
{
    int64_t moved = submission->queue->moved;
    return submission->progress <= progress &&
           (!awaits_stamp(submission) || stamped(submission) || (moved && now - moved > SECOND));
}

static void report(struct submission *submission, int64_t now)
{
    if (!submission->reported)
        items_report(submission, now);
    submission->reported = true;
}

/* Returns false if the device turns out to be lost. */
static bool collect(struct queue *queue)
{
    struct device *device = queue->device;
    uint64_t progress = device->lost ? stamped_progress(queue) : 0;
    if (!oldest(queue))
        return true;
    if (!device->lost) {
        if (device->next.GetSemaphoreCounterValue(device->handle, queue->progress, &progress) ==
            VK_ERROR_DEVICE_LOST)
            return false;
        progress = progress <= queue->submitted ? progress : 0;
        items_calibrate(device);
    }
    int64_t now = clock_now();
    for (struct submission *submission;
         (submission = oldest(queue)) && finished(submission, progress, now); retire(queue))
        report(submission, now);
    return true;
}

/* At exit, when the driver and the layers below may already be in pieces. Work that was to have no
 * stamp is taken to have finished. Nothing is given back, as the GPU may not have done with it. */
static int64_t collect_unasked(struct queue *queue, int64_t settled)
{
    struct submission *each = oldest(queue);
    while (each && (!awaits_stamp(each) || stamped(each))) {
        each->expense.timing = stamped(each) ? each->expense.timing : TIMING_NONE;
        report(each, clock_now());
        pthread_mutex_lock(&queue->device->lock);
        each = each->next;
        pthread_mutex_unlock(&queue->device->lock);
    }
    return each ? smaller(each->submitted, settled) : settled;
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
        settled = submitting ? smaller(submitting, settled) : settled;
        if (!collect(queue))
            report_loss(device);
        const struct submission *submission = oldest(queue);
        settled = submission ? smaller(submission->submitted, settled) : settled;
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
        settled = smaller(gather(device), settled);
        if (plotting && policy_setting(SETTING_GPU) != GPU_OFF)
            memory_plot_all(device);
    }
    return settled;
}

static void gather_at_exit(void)
{
    int64_t settled = clock_now();
    for (struct device *device = devices; device; device = device->later)
        for (struct queue *queue = device->queues; queue; queue = queue->next)
            settled = collect_unasked(queue, settled);
    announce_settled(settled);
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
    pthread_mutex_lock(&lock);
    if (devices)
        gather_at_exit();
    pthread_mutex_unlock(&lock);
    return unused;
}

/* A signal handler may call exit() from inside any lock, so nothing is waited for without limit. */
static void finish(void *unused)
{
    (void)unused;
    if (pthread_mutex_trylock(&life_lock))
        return;
    if (running) {
        struct timespec limit = clock_timespec(clock_read(CLOCK_REALTIME) + EXIT_PATIENCE);
        bell_ring(&stop);
        pthread_timedjoin_np(thread, NULL, &limit);
        running = false;
    }
    pthread_mutex_unlock(&life_lock);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the C++ ABI's names */
extern HIDDEN char __dso_handle;
int __cxa_atexit(void (*function)(void *), void *argument, void *library);
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *library);
/* NOLINTEND(bugprone-reserved-identifier) */

/* exit() runs its own thread's destructors first, and then the latest handlers. */
void collector_prepare_for_exit(void)
{
    if (syscall(SYS_gettid) == getpid())
        __cxa_thread_atexit_impl(finish, NULL, &__dso_handle);
    __cxa_atexit(finish, NULL, &__dso_handle);
}

/* Between its rounds, the thread holds no lock that a child could inherit. */
static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

/* A child has neither the thread nor the use of its parent's devices. */
static void after_fork_in_child(void)
{
    life_lock = lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    devices = NULL;
    running = false;
}

static void prepare_for_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void collector_add(struct device *device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    collector_prepare_for_exit();
    items_calibrate(device);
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
    if (!devices && running) {
        bell_ring(&stop);
        pthread_join(thread, NULL);
        running = false;
    }
    if (!devices)
        announce_settled(0);
    pthread_mutex_unlock(&life_lock);
}
