#include "gpu/vulkan/recording.h"

#include "gpu/vulkan/policy.h"

struct counter counters[1U << COUNTER_BITS];

static void end_run(struct recorder *recorder)
{
    struct counter *counter = recorder->counter;
    if (!counter || !RELAXED(counter->run))
        return;
    struct script *script = recorder->script;
    script->counts[RELAXED(counter->run) - HANDLE(recorder->handle)] += counter->repeats;
    script->repeats += counter->repeats;
    if (!script->omitted)
        script->end[-1].repeats = counter->repeats;
    SET_RELAXED(counter->run, 0);
    counter->repeats = 0;
}

static void give_up_counter(struct recorder *recorder)
{
    end_run(recorder);
    if (recorder->counter)
        atomic_store_explicit(&recorder->counter->owner, NULL, memory_order_release);
    recorder->counter = NULL;
}

static void mark(struct recorder *recorder)
{
    struct script *script = recorder->script;
    recorder->wants_mark = false;
    if (recorder->fresh || recorder->closed_pass || (script->suspends && !recorder->in_pass))
        return;
    recorder->fresh = true;
    script->marks_wanted++;
    if (!recorder->marks_left)
        return;
    uint32_t number = marks_add(recorder->device, &script->marks, true);
    if (number == NO_MARK) {
        backend->lose(1);
        return;
    }
    recorder->marks_left--;
    script->marks_made++;
    marks_write_time(recorder->device, recorder->handle, &script->marks, number);
    bool crumb = recorder->crumbs && marks_write_crumb(recorder->device, recorder->handle,
                                                       &script->marks, number, recorder->in_pass);
    script->has_crumbs |= crumb;
    script_add(script, (struct action){.step = STEP_MARK, .argument = {number, crumb}});
}

static void note_work(struct recorder *recorder)
{
    recorder->worked = true;
    recorder->fresh = false;
}

static void close_group(struct recorder *recorder, enum action_class class)
{
    script_add(recorder->script, (struct action){.step = STEP_CLOSE, .class = class});
}

void recording_end_draws(struct recorder *recorder)
{
    if (!recorder->drawing)
        return;
    end_run(recorder);
    recorder->drawing = recorder->plain_draws = false;
    close_group(recorder, CLASS_PIPELINE);
    mark(recorder);
}

static void begin_statistics(struct recorder *recorder)
{
    if (!recorder->statistics || recorder->device->own_statistics)
        return;
    recorder->query =
        marks_begin_statistics(recorder->device, recorder->handle, &recorder->script->marks);
    if (recorder->query != NO_MARK)
        script_add(recorder->script,
                   (struct action){.step = STEP_STATISTICS, .argument = {recorder->query}});
}

static void end_statistics(struct recorder *recorder)
{
    if (recorder->query != NO_MARK)
        marks_end_statistics(recorder->device, recorder->handle, &recorder->script->marks,
                             recorder->query);
    recorder->query = NO_MARK;
}

/* A buffer that may run twice at once can have marks only if one queue puts its runs in order, and
 * if we can get between them, which we cannot within a primary. */
static bool may_mark(const struct recorder *recorder)
{
    const struct family *family = device_family(recorder->device, recorder->family);
    return family->valid_bits && family->resets && !recorder->protected &&
           !recorder->device->instance->has_renderdoc &&
           (!recorder->simultaneous || (!recorder->secondary && family->queues == 1));
}

void recording_end(struct recorder *recorder)
{
    recording_end_draws(recorder);
    give_up_counter(recorder);
}

void recording_forget(struct recorder *recorder)
{
    give_up_counter(recorder);
    script_release(recorder->script);
    recorder->script = NULL;
    recorder->plain_draws = false;
}

void recording_begin(struct recorder *recorder, const VkCommandBufferBeginInfo *info)
{
    bool used_once = info->flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    bool may_last = !used_once && !recorder->used;
    recording_forget(recorder);
    *recorder = (struct recorder){
        .next = recorder->next,
        .script = script_new(recorder->device, recorder->family),
        .simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
        .in_pass =
            recorder->secondary && info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
        .query = NO_MARK,
        .device = recorder->device,
        .handle = recorder->handle,
        .family = recorder->family,
        .secondary = recorder->secondary,
        .protected = recorder->protected,
        .used = true,
        .next_in_pool = recorder->next_in_pool,
        .link = recorder->link};
    if (recorder->in_pass)
        recorder->closed_pass = targets_inherit_views(recorder->device, info->pInheritanceInfo);
    uint32_t marks = policy_marks(used_once);
    struct counter *counter = counter_of(recorder->handle);
    if (recorder->script && !marks && !may_last && policy_crowded() &&
        atomic_compare_exchange_strong(&counter->owner, &(struct recorder *){NULL}, recorder)) {
        recorder->counter = counter;
        counter->next = recorder->next;
    }
    if (!may_mark(recorder))
        return;
    recorder->marks_left = marks;
    recorder->crumbs = policy_setting(SETTING_BREADCRUMBS);
    recorder->each_draw = recorder->marks_left && policy_setting(SETTING_DRAWS);
    recorder->statistics = recorder->marks_left && policy_setting(SETTING_STATISTICS) &&
                           recorder->device->has.statistics && !recorder->secondary &&
                           device_family(recorder->device, recorder->family)->graphics;
}

void recording_bind(struct recorder *recorder, VkPipelineBindPoint point, VkPipeline pipeline)
{
    enum bind_point which = point == VK_PIPELINE_BIND_POINT_GRAPHICS  ? BOUND_GRAPHICS
                            : point == VK_PIPELINE_BIND_POINT_COMPUTE ? BOUND_COMPUTE
                                                                      : BOUND_RAYS;
    if (recorder->bound[which].handle == pipeline)
        return;
    if (which == BOUND_GRAPHICS)
        recording_end_draws(recorder);
    recorder->bound[which] = pipelines_binding(recorder->device, pipeline);
}

static void use_pipeline(struct action *action, const struct binding *binding)
{
    action->site = binding->site;
    action->details = binding->shaders;
    action->pipeline = binding->handle;
}

static void begin_draws(struct recorder *recorder)
{
    struct action group = {.step = STEP_OPEN, .class = CLASS_PIPELINE, .command = COMMAND_NONE};
    use_pipeline(&group, &recorder->bound[BOUND_GRAPHICS]);
    mark(recorder);
    script_add(recorder->script, group);
    recorder->drawing = true;
    recorder->plain_draws = !recorder->each_draw && !recorder->counter;
}

static bool timed(const struct recorder *recorder, enum action_class class)
{
    return class == CLASS_DRAW ? recorder->each_draw : class != CLASS_BARRIER;
}

void recording_before(struct recorder *recorder, struct action action)
{
    end_run(recorder);
    action.class = commands[action.command].class;
    recorder->script->counts[action.command]++;
    recorder->script->bytes += action.bytes;
    if (action.class != CLASS_DRAW)
        recording_end_draws(recorder);
    else if (!recorder->drawing)
        begin_draws(recorder);
    if (recorder->wants_mark || timed(recorder, action.class))
        mark(recorder);

    if (action.class == CLASS_DISPATCH) {
        use_pipeline(&action, &recorder->bound[BOUND_COMPUTE]);
        begin_statistics(recorder);
    } else if (action.class == CLASS_RAYS && action.command <= COMMAND_CmdTraceRaysIndirect2KHR) {
        use_pipeline(&action, &recorder->bound[BOUND_RAYS]);
    }
    if (!action.site && timed(recorder, action.class))
        action.site = commands_site(action.command);
    script_add(recorder->script, action);
    note_work(recorder);
    if (action.class == CLASS_DRAW && recorder->counter)
        SET_RELAXED(recorder->counter->run, HANDLE(recorder->handle) + action.command);
}

void recording_after(struct recorder *recorder, enum command command)
{
    if (commands[command].class == CLASS_DISPATCH)
        end_statistics(recorder);
    if (timed(recorder, commands[command].class))
        mark(recorder);
}

/* Two runs of such a buffer could follow each other within one suspended pass. */
static void note_pass(struct recorder *recorder, bool resumes, bool suspends)
{
    struct script *script = recorder->script;
    script->resumes |= resumes && !script->has_passes;
    script->has_passes = true;
    script->suspends = suspends;
    if (script->resumes && recorder->simultaneous)
        recorder->marks_left = recorder->statistics = 0;
}

void recording_before_pass(struct recorder *recorder, struct action action, struct pass_traits pass)
{
    recorder->script->counts[action.command]++;
    if (!pass.resumes) {
        mark(recorder);
        if (!pass.suspends && !pass.closed && !pass.several)
            begin_statistics(recorder);
        action.step = STEP_OPEN;
        action.class = CLASS_PASS;
        action.site = pass.site;
        action.details = pass.targets;
        script_add(recorder->script, action);
        note_work(recorder);
    }
    note_pass(recorder, pass.resumes, pass.suspends);
    recorder->in_pass = true;
    recorder->subpass = 0;
    recorder->multiview = pass.multiview;
    recorder->closed_pass = pass.closed || pass.multiview;
}

void recording_after_subpass(struct recorder *recorder, enum command command,
                             VkSubpassContents contents)
{
    recorder->script->counts[command]++;
    script_add(recorder->script, (struct action){.class = CLASS_BARRIER,
                                                 .command = command,
                                                 .argument = {++recorder->subpass}});
    note_work(recorder);
    recorder->closed_pass = contents != VK_SUBPASS_CONTENTS_INLINE || recorder->multiview;
}

void recording_after_pass_end(struct recorder *recorder)
{
    recorder->in_pass = recorder->closed_pass = false;
    if (recorder->script->suspends)
        return;
    end_statistics(recorder);
    close_group(recorder, CLASS_PASS);
    note_work(recorder);
    mark(recorder);
}

void recording_before_calls(struct recorder *recorder, uint32_t count, const VkCommandBuffer *all)
{
    struct script *script = recorder->script;
    script->counts[COMMAND_CmdExecuteCommands]++;
    recording_end_draws(recorder);

    /* Secondaries that do nothing do not show whether a pass is suspended. */
    bool works = false;
    for (uint32_t i = 0; i < count && !works; i++) {
        const struct recorder *callee = recorder_of(all[i]);
        works = callee && callee->script && (callee->worked || callee->script->has_passes);
        if (works && !callee->script->resumes)
            mark(recorder);
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct recorder *callee = recorder_of(all[i]);
        if (!callee || !callee->script)
            continue;
        script_call(script, callee->script, buffer_site(all[i]));
        if (callee->script->has_passes)
            note_pass(recorder, callee->script->resumes, callee->script->suspends);
    }
    if (works)
        note_work(recorder);
    for (int which = 0; which < BOUND_COUNT; which++)
        recorder->bound[which] = (struct binding){0};
}

void recording_after_calls(struct recorder *recorder)
{
    if (recorder->worked)
        mark(recorder);
}

void recording_zone(void *command_buffer, const char *name)
{
    struct recorder *recorder = recorder_of(command_buffer);
    if (!recorder || !recorder->script)
        return;
    recorder->script->has_labels = true;
    recording_end_draws(recorder);
    if (name)
        script_add(recorder->script,
                   (struct action){.step = STEP_OPEN,
                                   .class = CLASS_LABEL,
                                   .command = COMMAND_NONE,
                                   .site = objects_site(SITE_GPU, name, "(other labels)")});
    else
        close_group(recorder, CLASS_LABEL);
    if (!name && recorder->worked)
        mark(recorder);
    else
        recorder->wants_mark = true;
}
