#include "gpu/vulkan/trail.h"

#include <inttypes.h>
#include <string.h>

#include "gpu/vulkan/outline.h"

#define SUBMISSIONS_SHOWN 8

/* Commands are shown if they are this near to either end of those that were running. */
#define REACH 40

enum state {
    STATE_FINISHED,
    STATE_RUNNING,
    STATE_NOT_BEGUN
};

/* Work from the one place up to the other was running. */
struct stretch {
    uint32_t from;
    uint32_t to;
};

void trail_write_text(FILE *file, const char *text)
{
    for (; *text; text++)
        fprintf(file, *text >= ' ' && *text <= '~' ? "%c" : "\\x%02x", (uint8_t)*text);
}

/* With no breadcrumbs, all of a queue's first submission may have been running. */
static struct stretch find_running(const struct outline *outline, bool first)
{
    struct stretch running = {0};
    const struct mark *reached = NULL;
    const struct mark *end = outline->marks + outline->mark_count;
    for (const struct mark *mark = outline->marks; mark < end; mark++) {
        running.from = mark->finished ? mark->place : running.from;
        reached = mark->finished || mark->begun ? mark : reached;
    }
    if (!reached && (!first || (outline->mark_count && outline->marks->crumb)))
        return running;
    const struct mark *next = reached ? reached : end;
    while (next < end && (!next->crumb || next->place == reached->place))
        next++;
    running.to = next < end ? next->place : outline->nodes->to;
    return running;
}

static enum state state_of(const struct node *node, struct stretch running)
{
    if (running.to && node->to <= running.from)
        return STATE_FINISHED;
    return node->from >= running.to ? STATE_NOT_BEGUN : STATE_RUNNING;
}

static const char *site_name(const void *unused, uint32_t site)
{
    (void)unused;
    return backend->site_name(site);
}

static const char *node_name(const struct node *node)
{
    return node->site && node->class != CLASS_DRAW ? backend->site_name(node->site)
           : node->class == CLASS_PIPELINE         ? "(no pipeline)"
                                                   : "";
}

static uint64_t repeats_of(const struct node *node)
{
    return node->class == CLASS_DRAW ? node->action->repeats : 0;
}

static void write_node(FILE *file, const struct node *node, uint32_t id, enum state state)
{
    static const char *const states[] = {"finished", "RUNNING", "not begun"};
    static const char *const classes[CLASS_LIMIT] = {
        [CLASS_BUFFER] = "buffer", [CLASS_LABEL] = "label", [CLASS_PIPELINE] = "draws with"};
    enum command command = outline_command(node);
    fprintf(file, "  %-9s %6u %*s", states[state], id, 2 * (node->depth - 1), "");
    if (command == COMMAND_NONE) {
        fputs(classes[node->class], file);
    } else {
        char arguments[ARGUMENTS_TEXT_SIZE];
        arguments_format(commands[command].template, node->action->argument, site_name, NULL,
                         arguments);
        fprintf(file, "%s(", commands[command].name);
        trail_write_text(file, arguments);
        fputc(')', file);
        if (repeats_of(node))
            fprintf(file, " and %" PRIu64 " more, not listed", repeats_of(node));
    }
    if (*node_name(node) && (command == COMMAND_NONE || node->site != commands_site(command))) {
        fputc(' ', file);
        trail_write_text(file, node_name(node));
    }
    if (state == STATE_RUNNING && node->action && node->action->details) {
        fputs(node->class == CLASS_PASS ? "; attachments: " : "; shaders: ", file);
        trail_write_text(file, backend->site_name(node->action->details));
    }
    fputc('\n', file);
}

static void append_labels(char *text, size_t size, const struct outline *outline, uint32_t index,
                          const char **separator)
{
    if (index == NO_NODE)
        return;
    const struct node *node = &outline->nodes[index];
    append_labels(text, size, outline, node->parent, separator);
    if (node->class == CLASS_LABEL || node->class == CLASS_PASS) {
        snprintf(text + strlen(text), size - strlen(text), "%s%s", *separator, node_name(node));
        *separator = " > ";
    }
}

static void add_suspect(struct suspects *suspects, const struct outline *outline,
                        const struct node *node)
{
    VkPipeline pipeline = node->pipeline ? node->pipeline->pipeline : VK_NULL_HANDLE;
    uint32_t at = 0;
    while (at < suspects->pipeline_count && suspects->pipelines[at] != pipeline)
        at++;
    if (pipeline && at == suspects->pipeline_count && at < SUSPECT_LIMIT) {
        suspects->pipelines[suspects->pipeline_count++] = pipeline;
        suspects->pipeline_sites[at] = node->pipeline->site;
    }
    bool first = !suspects->count;
    suspects->count += 1 + repeats_of(node);
    if (!first)
        return;
    snprintf(suspects->first, sizeof suspects->first, "%s%s%s",
             commands[node->action->command].name, pipeline ? " of " : "",
             pipeline ? backend->site_name(node->pipeline->site) : "");
    append_labels(suspects->first, sizeof suspects->first, outline, node->parent,
                  &(const char *){" in "});
}

static bool near(uint32_t place, const struct node *node)
{
    return node->from <= place + REACH && place <= node->to + REACH;
}

static void write_submission(FILE *file, const struct submission *submission,
                             const struct outline *outline, bool first, struct suspects *suspects)
{
    struct stretch running = find_running(outline, first);
    fputs("\n  ", file);
    trail_write_text(file, node_name(outline->nodes));
    fprintf(file, " %" PRIu64 " of frame %" PRIu64 ", from thread %u, %.3f s ago",
            submission->ticket, submission->frame + 1, submission->origin.thread,
            (double)(clock_now() - submission->submitted) / SECOND);
    for (uint32_t i = 0; i < submission->origin.depth; i++) {
        fputs(i ? " > " : ", in ", file);
        trail_write_text(file, backend->site_name(submission->origin.zones[i]));
    }
    bool waiting = !running.to && first && submission->waits;
    suspects->waiting |= waiting;
    fputs(waiting               ? "; it waits for a semaphore\n"
          : !submission->crumbs ? "; it has no breadcrumbs\n"
                                : "\n",
          file);
    uint32_t passed = 0;
    for (uint32_t i = 1; i <= outline->node_count; i++) {
        const struct node *node = i < outline->node_count ? &outline->nodes[i] : NULL;
        bool shown = !node || near(running.from, node) || near(running.to, node);
        if (shown && passed)
            fprintf(file, "  %-9s %6s (%u more)\n", "", "...", passed);
        passed = shown ? 0 : passed + 1;
        if (node && shown)
            write_node(file, node, i + 1, state_of(node, running));
        if (node && node->action && node->action->step == STEP_WORK &&
            state_of(node, running) == STATE_RUNNING)
            add_suspect(suspects, outline, node);
    }
}

void trail_write(FILE *file, struct queue *queue, struct suspects *suspects)
{
    const struct submission *shown[SUBMISSIONS_SHOWN];
    uint32_t count = 0;
    pthread_mutex_lock(&queue->device->lock);
    for (const struct submission *each = queue->first; each; each = each->next, count++)
        if (count < SUBMISSIONS_SHOWN)
            shown[count] = each;
    pthread_mutex_unlock(&queue->device->lock);
    fprintf(file, "\nQueue %u of family %u: %" PRIu64 " submissions finished, %u unfinished\n",
            (uint32_t)(queue->number % 256), queue->family, queue->collected, count);
    struct carried carried = queue->carried ? *queue->carried : (struct carried){0};
    for (uint32_t i = 0; i < count && i < SUBMISSIONS_SHOWN; i++) {
        const struct outline *outline = outline_build(shown[i], &carried);
        if (outline)
            write_submission(file, shown[i], outline, !i, suspects);
    }
}
