#include "gpu/vulkan/items.h"

#include <stdlib.h>
#include <string.h>

#define CALIBRATION_AGE (100 * MILLISECOND)

/* From a submission to its start on an idle queue, for one that was not timed. */
#define LATENCY (20 * MICROSECOND)

/* Actions a second that are listed although they are not timed. Frames are listed whole. */
#define LISTING_RATE 50000
#define FULL_LISTING_RATE 1000000

void items_calibrate(struct device *device)
{
    if (!device->has.calibration || llabs(clock_now() - device->calibration.time) < CALIBRATION_AGE)
        return;
    const VkStructureType type = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT;
    VkCalibratedTimestampInfoEXT clocks[] = {{type, NULL, VK_TIME_DOMAIN_DEVICE_EXT},
                                             {type, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT}};
    uint64_t readings[2];
    int64_t before = clock_now();
    if (!device->next.GetCalibratedTimestampsEXT(device->handle, 1 + device->has.monotonic, clocks,
                                                 readings, &(uint64_t){0}))
        device->calibration = (struct anchor){
            readings[0], device->has.monotonic ? (int64_t)readings[1] : (before + clock_now()) / 2};
}

static void time_marks(const struct submission *submission, struct outline *outline, int64_t now)
{
    struct queue *queue = submission->queue;
    struct device *device = queue->device;
    const struct family *family = device_family(device, queue->family);
    if (!family->resets)
        marks_copy(device, NULL, &submission->own, submission->own.chunks);
    int64_t *stamps = calloc(outline->mark_count, sizeof *stamps);
    size_t count = 0;
    for (struct mark *mark = outline->marks; mark < outline->marks + outline->mark_count; mark++) {
        mark->stamp = stamps && mark->stamp && *mark->stamp ? mark->stamp : NULL;
        if (mark->stamp)
            stamps[count++] = (int64_t)*mark->stamp;
    }
    bool calibrated = device->calibration.time;
    struct gpu_clock clock = {family->valid_bits, device->properties.limits.timestampPeriod,
                              calibrated, calibrated ? &device->calibration : &queue->anchor};
    int64_t free_from = queue->reached_exactly;
    struct time_bounds bounds = {free_from > submission->submitted ? free_from
                                                                   : submission->submitted,
                                 now, !submission->waits};
    if (count)
        clocks_convert(clock, bounds, stamps, count);
    count = 0;
    for (struct mark *mark = outline->marks; mark < outline->marks + outline->mark_count; mark++)
        mark->time = mark->stamp && stamps ? stamps[count++] : 0;
    free(stamps);
}

static int64_t *typical_length(const struct submission *submission)
{
    uint32_t hash = submission->site;
    for (int i = 0; i < SUMMARY_COUNTS; i++)
        hash = (hash + submission->summary.count[i]) * 0x9e3779b1;
    return &submission->queue->typical[(hash >> 16) % COUNT(submission->queue->typical)];
}

/* One that was not timed runs as soon as it can, for as long as others like it. Where none can be
 * timed, it runs until it is seen to have finished. Returns the item's flags. */
static uint32_t place_root(const struct submission *submission, struct node *root, int64_t now)
{
    struct queue *queue = submission->queue;
    int64_t *typical = typical_length(submission);
    if (root->flags & ACTION_TIMED) {
        *typical += (root->end - root->start - *typical) / (*typical ? 8 : 1);
        queue->reached = queue->reached_exactly = root->end;
        return queue->device->calibration.time ? 0 : GPU_SAMPLED;
    }
    root->start = larger(queue->reached, submission->submitted + LATENCY);
    root->end = *typical ? smaller(root->start + *typical, now) : now;
    queue->reached = root->end = larger(root->end, root->start);
    return GPU_INFERRED;
}

static bool may_list(const struct submission *submission, uint32_t actions, int64_t now)
{
    static double account;
    static int64_t filled;
    static uint64_t frame;
    static bool listing = true;
    uint32_t mode = policy_setting(SETTING_GPU);
    double rate = mode == GPU_FULL ? FULL_LISTING_RATE : LISTING_RATE;
    account += rate * (double)(now - filled) / SECOND;
    account = account < rate ? account : rate;
    filled = now;
    if (frame != submission->frame || account < -rate || account == rate)
        listing = account > 0;
    frame = submission->frame;
    account -= listing ? actions : 0;
    return listing && mode != GPU_LIGHT;
}

static void begin_record(uint64_t *field, const struct submission *submission,
                         const struct node *node, uint32_t flags)
{
    bool placed = node->flags & ACTION_TIMED || !node->depth;
    field[GPU_DEVICE] = submission->queue->device->site;
    field[GPU_QUEUE] = submission->queue->number;
    field[GPU_TICKET] = submission->ticket;
    field[GPU_SUBMITTED] = (uint64_t)submission->submitted;
    field[GPU_WAIT] = placed ? (uint64_t)(node->start - submission->submitted) : 0;
    field[GPU_LENGTH] = placed ? (uint64_t)(node->end - node->start) : 0;
    field[GPU_FLAGS] = flags | ACTION_CLASS << node->class;
}

static void write_item(const struct submission *submission, const struct node *root, uint32_t flags)
{
    const uint32_t *count = submission->summary.count;
    bool only_copies =
        !count[SUMMARY_DRAWS] && !count[SUMMARY_DISPATCHES] && !count[SUMMARY_PASSES];
    uint64_t field[GPU_FIELDS] = {[GPU_SITE] = submission->site,
                                  [GPU_BYTES] = only_copies ? submission->summary.bytes : 0,
                                  [GPU_THREAD] = submission->origin.thread,
                                  [GPU_BLOCKED] = (uint64_t)submission->blocked,
                                  [GPU_BLOCKED_IN] =
                                      submission->blocked ? submission->blocked_in : 0};
    begin_record(field, submission, root, flags);
    backend->record(RECORD_GPU_ITEM, field, GPU_FIELDS, submission->origin.zones,
                    submission->origin.depth * sizeof *submission->origin.zones);
}

/* Returns how many words they took. */
static size_t pair_statistics(const struct node *node, uint64_t words[2 * STATISTICS_COUNT])
{
    static uint32_t sites[STATISTICS_COUNT];
    size_t used = 0;
    for (int i = 0; node->statistics && i < STATISTICS_COUNT; i++) {
        sites[i] = sites[i] ? sites[i] : backend->site(SITE_LABEL, statistics_names[i], "", 0);
        words[used] = sites[i];
        used += (words[used + 1] = node->statistics[i]) ? 2 : 0;
    }
    return used;
}

/* `site` is 0 if it has no figures of its own. */
static void write_action(const struct submission *submission, const struct node *node,
                         uint32_t flags, uint16_t site, uint16_t parent)
{
    uint64_t field[ACTION_FIELDS] = {
        [GPU_SITE] = site,
        [GPU_BYTES] = !node->depth                ? submission->summary.bytes
                      : node->class == CLASS_COPY ? node->action->bytes
                                                  : 0,
        [ACTION_DEPTH] = node->depth,
        [ACTION_PARENT] = parent,
        [ACTION_COMMAND] = commands_template(outline_command(node)),
        [ACTION_PIPELINE] = node->pipeline && node->pipeline->pipeline ? node->pipeline->site : 0,
        [ACTION_SHADERS] = node->pipeline ? node->pipeline->details : 0,
        [ACTION_TARGETS] = node->pass ? node->pass->details : 0,
        [ACTION_EARLIER] = (uint64_t)node->earlier,
        [ACTION_NAME] = site ? 0 : node->site};
    begin_record(field, submission, node, flags);
    if (node->action || !node->depth)
        memcpy(field + ACTION_ARGUMENTS,
               node->depth ? node->action->argument : submission->summary.count,
               sizeof node->action->argument);
    uint64_t words[2 * STATISTICS_COUNT];
    backend->record(RECORD_GPU_ACTION, field, ACTION_FIELDS, words,
                    pair_statistics(node, words) * sizeof *words);
}

static void write_actions(const struct submission *submission, const struct outline *outline,
                          uint32_t root_flags, bool listed)
{
    uint32_t allowed =
        submission->expense.timing == TIMING_PARTS || policy_setting(SETTING_GPU) != GPU_LIGHT
            ? ~0U
            : ~(uint32_t)ACTION_TIMED;
    uint16_t inside[DEPTH_LIMIT] = {submission->site}; /* by depth, the innermost with figures */
    write_action(submission, outline->nodes, root_flags | (listed ? 0 : ACTION_UNLISTED), 0, 0);
    for (const struct node *node = outline->nodes + 1; node < outline->nodes + outline->node_count;
         node++) {
        uint32_t flags = (node->flags & allowed) | (submission->sample ? ACTION_SAMPLE : 0);
        uint16_t site = node->site;
        for (uint32_t depth = 0; site && depth < node->depth; depth++)
            flags |= inside[depth] == site ? ACTION_RECURSIVE : 0;

        /* A pipeline or a pass is often named as the label around it is. */
        if (flags & ACTION_RECURSIVE && node->class != CLASS_LABEL)
            site = 0;
        inside[node->depth] = site ? site : inside[node->depth - 1];
        if (site && !(flags & ACTION_CONTINUED))
            backend->count(site, 1);
        if (listed || flags & ACTION_TIMED)
            write_action(submission, node, flags, site, inside[node->depth - 1]);
    }
}

static bool has_labels(const struct submission *submission)
{
    for (uint32_t i = 0; i < submission->count; i++)
        if (submission->runs[i].script && submission->runs[i].script->has_labels)
            return true;
    return false;
}

void items_report(const struct submission *submission, int64_t now)
{
    struct queue *queue = submission->queue;
    if (!policy_watched() && !has_labels(submission))
        return;
    queue->carried = queue->carried ? queue->carried : calloc(1, sizeof *queue->carried);
    struct outline *outline = queue->carried ? outline_build(submission, queue->carried) : NULL;
    if (!outline || !policy_watched())
        return;
    if (submission->expense.timing)
        time_marks(submission, outline, now);
    outline_time(outline, queue->carried);
    uint32_t flags = place_root(submission, outline->nodes, now);
    write_item(submission, outline->nodes, flags);
    write_actions(submission, outline, flags | outline->nodes->flags,
                  !submission->expense.repeats && may_list(submission, outline->node_count, now));
    backend->lose(outline->omitted);
}
