#include "gpu/vulkan/submission.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gpu/vulkan/joints.h"
#include "gpu/vulkan/recording.h"

/* Past this many on a queue, they are only counted. */
#define PENDING_LIMIT 65536

/* A driver takes only so much work before it blocks, and joints use up that room. If what the
 * queue waits for is still to come from the same thread, that would be for ever. */
#define HELD_UP_LIMIT 256

static __thread struct {
    uint32_t tid;
    int64_t blocked;
    int64_t longest;
    uint16_t blocked_in; /* for that */
} caller;

void submission_note_wait(int64_t time, uint32_t zone)
{
    const struct zt_track *track = *backend->current();
    caller.blocked += time;
    if (time < caller.longest)
        return;
    caller.longest = time;
    caller.blocked_in = track->depth ? track->stack[track->depth - 1] : (uint16_t)zone;
}

struct submission *submission_new(struct queue *queue, uint32_t count)
{
    static _Atomic uint64_t tickets;
    struct submission *submission = malloc(sizeof *submission + count * sizeof *submission->runs);
    if (submission)
        *submission = (struct submission){.queue = queue,
                                          .ticket = ++tickets,
                                          .submitted = queue->submitting,
                                          .end_mark = NO_MARK,
                                          .count = count};
    return submission;
}

void submission_free(struct submission *submission)
{
    if (!submission)
        return;
    struct device *device = submission->queue->device;
    marks_release(device, &submission->own);
    marks_release(device, &submission->results);
    joints_release(device, submission->queue->family, submission->joints);
    for (uint32_t i = 0; i < submission->count; i++)
        script_release(submission->runs[i].script);
    free(submission);
}

static bool has_marks(const struct run *run)
{
    return run->script && run->script->marks.count;
}

static void read_runs(struct submission *submission)
{
    bool suspended = false;
    for (struct run *run = submission->runs; run < submission->runs + submission->count; run++) {
        const struct recorder *recorder = recorder_of(run->handle);
        struct script *script = recorder ? recorder->script : NULL;
        *run = (struct run){run->handle,
                            script ? script_hold(script) : NULL,
                            buffer_site(run->handle),
                            !suspended,
                            NO_MARK,
                            NO_MARK};
        suspended = !script || (script->has_passes ? script->suspends : suspended);
        if (script) {
            submission->expense.marks_made += script->marks_made;
            submission->expense.marks_wanted += script->marks_wanted;
            submission->expense.repeats += script->repeats;
        }
    }
}

static bool add_joint(struct submission *submission, uint32_t *mark)
{
    struct device *device = submission->queue->device;
    struct joint *joint = joints_take(device, submission->queue->family, false);
    if (!joint)
        return false;
    joint->next = submission->joints;
    submission->joints = joint;
    return (*mark = marks_add(device, &submission->own, false)) != NO_MARK;
}

/* All or none. */
static bool add_joints(struct submission *submission, bool between)
{
    bool enough = true;
    for (uint32_t i = 0; i < submission->count && enough; i++)
        if (!i || (between && submission->runs[i].separable))
            enough = add_joint(submission, &submission->runs[i].mark);
    if (enough && add_joint(submission, &submission->end_mark))
        return true;
    for (uint32_t i = 0; i < submission->count; i++)
        submission->runs[i].mark = NO_MARK;
    marks_release(submission->queue->device, &submission->own);
    joints_release(submission->queue->device, submission->queue->family, submission->joints);
    submission->joints = NULL;
    return false;
}

static void copy_results(struct submission *submission, VkCommandBuffer joint, struct run *run,
                         const struct run *end)
{
    struct device *device = submission->queue->device;
    struct marks *results = &submission->results;
    for (; run < end && submission->expense.timing == TIMING_PARTS; run++) {
        uint32_t first = results->count;
        if (!has_marks(run))
            continue;
        while (results->count < first + run->script->marks.count &&
               marks_add_chunk(device, results, false))
            ;
        if (results->count < first + run->script->marks.count) {
            backend->lose(run->script->marks_made);
            continue;
        }
        run->results = first;
        marks_copy(device, joint, &run->script->marks, results->chunks + first);
    }
}

static void write_mark(const struct submission *submission, VkCommandBuffer joint, uint32_t mark)
{
    marks_write_time(submission->queue->device, joint, &submission->own, mark);
    if (submission->crumbs)
        marks_write_crumb(submission->queue->device, joint, &submission->own, mark, false);
}

/* Recorded once for a script, however often it is needed. */
static VkCommandBuffer lone_reset(struct script *script)
{
    struct device *device = script->device;
    if (!script->reset && (script->reset = joints_take(device, script->family, true))) {
        VkCommandBuffer joint =
            joints_begin(device, script->reset, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
        marks_reset(device, joint, &script->marks, script->has_crumbs);
        device->next.EndCommandBuffer(joint);
    }
    return script->reset ? script->reset->buffer : NULL;
}

struct weaving {
    struct submission *submission;
    const struct joint *joint; /* the next to use */
    struct run *uncopied;
    VkCommandBuffer *all;
    bool resets; /* the queue can */
};

static VkCommandBuffer begin_joint(struct weaving *weaving)
{
    VkCommandBuffer joint = joints_begin(weaving->submission->queue->device, weaving->joint,
                                         VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    weaving->joint = weaving->joint->next;
    return *weaving->all++ = joint;
}

/* Runs with nothing of ours between them. Results are copied as late as they can be, as that
 * empties the GPU: at the end, or before a buffer runs again. */
static void weave(struct weaving *weaving, struct run *first, const struct run *end)
{
    struct submission *submission = weaving->submission;
    struct device *device = submission->queue->device;
    VkCommandBuffer joint = weaving->joint && first->mark != NO_MARK ? begin_joint(weaving) : NULL;
    if (joint && first == submission->runs)
        marks_reset(device, weaving->resets ? joint : NULL, &submission->own, false);
    else if (joint)
        write_mark(submission, joint, first->mark);
    for (struct run *run = first; run < end; run++) {
        if (!has_marks(run))
            continue;
        if (joint && run->script->last_run == submission->ticket) {
            copy_results(submission, joint, weaving->uncopied, first);
            weaving->uncopied = first;
        }
        run->script->last_run = submission->ticket;
        if (joint)
            marks_reset(device, joint, &run->script->marks, run->script->has_crumbs);
        else
            weaving->all += (*weaving->all = lone_reset(run->script)) != NULL;
    }
    if (joint && first == submission->runs)
        write_mark(submission, joint, first->mark);
    if (joint)
        device->next.EndCommandBuffer(joint);
    for (const struct run *run = first; run < end; run++)
        *weaving->all++ = run->handle;
}

static void finish_weaving(struct weaving *weaving)
{
    struct submission *submission = weaving->submission;
    struct device *device = submission->queue->device;
    VkCommandBuffer joint = begin_joint(weaving);
    write_mark(submission, joint, submission->end_mark);
    if (weaving->resets) {
        copy_results(submission, joint, weaving->uncopied, submission->runs + submission->count);
        marks_copy(device, joint, &submission->own, submission->own.chunks);
        marks_publish(device, joint, &submission->own, &submission->results);
    }
    device->next.EndCommandBuffer(joint);
}

static void choose_timing(struct submission *submission, const struct family *family)
{
    struct queue *queue = submission->queue;
    const struct device *device = queue->device;
    struct expense *expense = &submission->expense;
    queue->last_waiting = submission->waits ? submission->progress : queue->last_waiting;
    bool held_up = queue->last_waiting > queue->collected &&
                   queue->submitted - queue->collected > HELD_UP_LIMIT;
    expense->timing = family->valid_bits ? policy_timing(expense->marks_made) : TIMING_NONE;
    if (expense->timing && (held_up || !add_joints(submission, expense->timing == TIMING_PARTS))) {
        expense->timing = TIMING_NONE;
        backend->lose(1);
    }
    submission->crumbs =
        expense->timing && family->resets && policy_setting(SETTING_BREADCRUMBS) &&
        (expense->timing == TIMING_PARTS || device->has.markers || device->has.checkpoints);
}

uint32_t submission_prepare(struct submission *submission, bool followed, VkCommandBuffer *all)
{
    struct queue *queue = submission->queue;
    struct device *device = queue->device;
    const struct family *family = device_family(device, queue->family);
    read_runs(submission);
    pthread_mutex_lock(&device->pool_lock);
    if (followed && queue->submitted - queue->collected < PENDING_LIMIT) {
        submission->progress = ++queue->submitted;
        choose_timing(submission, family);
    }
    struct weaving weaving = {submission, submission->joints, submission->runs, all,
                              family->resets};
    struct run *end = submission->runs + submission->count;
    for (struct run *first = submission->runs, *next; first < end; first = next) {
        for (next = first + 1; next < end && !next->separable;)
            next++;
        weave(&weaving, first, next);
    }
    if (weaving.joint)
        finish_weaving(&weaving);
    pthread_mutex_unlock(&device->pool_lock);
    submission->expense.joints = (uint32_t)(weaving.all - all) - submission->count;
    return submission->count + submission->expense.joints;
}

static void count_commands(struct submission *submission)
{
    uint32_t counts[COMMAND_COUNT] = {0};
    for (const struct run *run = submission->runs; run < submission->runs + submission->count;
         run++) {
        for (int command = 0; run->script && command < COMMAND_COUNT; command++)
            counts[command] += run->script->counts[command];
        submission->summary.bytes += run->script ? run->script->bytes : 0;
    }
    for (int command = 0; command < COMMAND_COUNT; command++) {
        if (counts[command])
            commands_count(command, counts[command], &submission->summary);
        submission->expense.actions += counts[command];
    }
}

/* The innermost label of its queue, or the queue's name. */
static uint16_t choose_site(const struct queue *queue)
{
    uint32_t depth =
        queue->label_count < QUEUE_LABEL_LIMIT ? queue->label_count : QUEUE_LABEL_LIMIT;
    uint16_t site = depth ? queue->labels[depth - 1]
                          : objects_name(NULL, VK_OBJECT_TYPE_QUEUE, HANDLE(queue->handle));
    return site ? site : commands_site(COMMAND_SUBMIT);
}

static void announce(struct submission *submission)
{
    caller.tid = caller.tid ? caller.tid : (uint32_t)syscall(SYS_gettid);
    submission->blocked = caller.blocked;
    submission->blocked_in = caller.blocked_in;
    caller.blocked = caller.longest = 0;
    uint64_t field[SUBMIT_FIELDS] = {
        [GPU_SITE] = submission->site,
        [GPU_DEVICE] = submission->queue->device->site,
        [GPU_QUEUE] = submission->queue->number,
        [GPU_TICKET] = submission->ticket,
        [GPU_SUBMITTED] = (uint64_t)submission->submitted,
        [SUBMIT_ZONE] = origin_take(&submission->origin, *backend->current(), caller.tid)};
    backend->record(RECORD_GPU_SUBMIT, field, SUBMIT_FIELDS, NULL, 0);
}

void submission_enter(struct submission *submission, int64_t own_time)
{
    struct queue *queue = submission->queue;
    struct device *device = queue->device;
    bool on = policy_setting(SETTING_GPU) != GPU_OFF;
    if (on)
        count_commands(submission);
    submission->site = choose_site(queue);
    submission->frame = frames_add(device, &submission->summary, submission->submitted);
    submission->expense.time = own_time;
    submission->sample = on && policy_charge(device, submission->expense);
    if (!submission->progress) {
        backend->count(submission->site, on);
        backend->lose(on && queue->submitted - queue->collected >= PENDING_LIMIT);
        submission_free(submission);
        return;
    }
    announce(submission);
    pthread_mutex_lock(&device->lock);
    *queue->last = submission;
    queue->last = &submission->next;
    pthread_mutex_unlock(&device->lock);
}
