#include "gpu/vulkan/outline.h"

#include <stdlib.h>

/* Of one submission. Only as much is touched as is used. */
#define NODE_LIMIT (1U << 20)
#define MARK_LIMIT (1U << 20)

#define STACK_LIMIT (DEPTH_LIMIT - 1)

struct builder {
    struct outline *outline;
    const struct submission *submission;
    struct carried *carried;
    const struct run *run;
    bool trusted; /* the run's breadcrumbs are from this execution */
    uint32_t place;
    uint32_t labels; /* that are open */
    const volatile uint64_t *statistics;
    uint32_t depth;
    uint32_t stack[STACK_LIMIT];
};

static struct node *node_at(const struct builder *builder, uint32_t level)
{
    return &builder->outline->nodes[builder->stack[level]];
}

/* NULL if there is no room. */
static struct node *add_node(struct builder *builder, const struct action *action, uint16_t site,
                             enum action_class class)
{
    struct outline *outline = builder->outline;
    if (outline->node_count == NODE_LIMIT || builder->depth == STACK_LIMIT) {
        outline->omitted++;
        return NULL;
    }
    const struct node *parent = builder->depth ? node_at(builder, builder->depth - 1) : NULL;
    bool binds = class == CLASS_PIPELINE || class == CLASS_DISPATCH || class == CLASS_RAYS;
    struct node *node = &outline->nodes[outline->node_count++];
    *node = (struct node){.action = action,
                          .pipeline = binds    ? action
                                      : parent ? parent->pipeline
                                               : NULL,
                          .pass = class == CLASS_PASS ? action
                                  : parent            ? parent->pass
                                                      : NULL,
                          .statistics = builder->statistics,
                          .from = builder->place,
                          .to = builder->place,
                          .first_mark = NO_MARK,
                          .last_mark = NO_MARK,
                          .parent = parent ? builder->stack[builder->depth - 1] : NO_NODE,
                          .previous = NO_NODE,
                          .site = site,
                          .class = class,
                          .depth = (uint8_t)builder->depth};
    builder->statistics = NULL;
    return node;
}

static struct node *open_node(struct builder *builder, const struct action *action, uint16_t site,
                              enum action_class class)
{
    struct node *node = add_node(builder, action, site, class);
    if (node)
        builder->stack[builder->depth++] = (uint32_t)(node - builder->outline->nodes);
    return node;
}

/* The actions that were cut, outermost first. */
struct pieces {
    uint32_t count;
    uint32_t nodes[STACK_LIMIT];
};

/* Ends the action at that level, and cuts those inside it. */
static void close_level(struct builder *builder, uint32_t level, uint32_t mark, struct pieces *cut)
{
    cut->count = 0;
    for (uint32_t each = level; each < builder->depth; each++) {
        struct node *node = node_at(builder, each);
        node->to = builder->place;
        node->last_mark = mark;
        if (each > level) {
            node->flags |= ACTION_CUT;
            cut->nodes[cut->count++] = builder->stack[each];
        }
    }
    builder->depth = level < builder->depth ? level : builder->depth;
}

static void go_on(struct builder *builder, const struct pieces *cut, uint32_t mark)
{
    for (uint32_t i = 0; i < cut->count; i++) {
        const struct node *before = &builder->outline->nodes[cut->nodes[i]];
        struct node *node = open_node(builder, before->action, before->site, before->class);
        if (node) {
            node->flags = ACTION_CONTINUED;
            node->previous = cut->nodes[i];
            node->first_mark = mark;
        }
    }
}

/* The first two levels are the submission and its buffer. */
static void close_class(struct builder *builder, enum action_class class)
{
    if (class == CLASS_LABEL && builder->carried->too_deep) {
        builder->carried->too_deep--;
        return;
    }
    uint32_t level = builder->depth;
    while (level > 2 && node_at(builder, level - 1)->class != class)
        level--;
    if (level <= 2)
        return;
    struct pieces cut;
    builder->labels -= class == CLASS_LABEL;
    close_level(builder, level - 1, NO_MARK, &cut);
    go_on(builder, &cut, NO_MARK);
}

static uint32_t add_mark(struct builder *builder, const struct marks *marks, uint32_t number,
                         bool crumb, const volatile uint64_t *stamp)
{
    struct outline *outline = builder->outline;
    if (number == NO_MARK || outline->mark_count == MARK_LIMIT)
        return NO_MARK;
    const volatile struct page *page = marks->chunks[number / CHUNK_MARKS]->page;
    outline->marks[outline->mark_count] =
        (struct mark){.place = builder->place,
                      .crumb = crumb,
                      .begun = crumb && page->begun[number % CHUNK_MARKS],
                      .finished = crumb && page->finished[number % CHUNK_MARKS],
                      .stamp = stamp};
    return outline->mark_count++;
}

static const volatile uint64_t *result_of(const struct marks *marks, uint32_t first,
                                          uint32_t number)
{
    return first == NO_MARK || number == NO_MARK
               ? NULL
               : &marks->chunks[first + number / CHUNK_MARKS]->page->results[number % CHUNK_MARKS];
}

static uint32_t add_joint(struct builder *builder, uint32_t number)
{
    const struct marks *own = &builder->submission->own;
    uint32_t index =
        add_mark(builder, own, number, builder->submission->crumbs, result_of(own, 0, number));
    const struct mark *mark = index == NO_MARK ? NULL : &builder->outline->marks[index];
    builder->trusted = builder->submission->queue->device->has.checkpoints ||
                       (mark && (mark->begun || mark->finished));
    return index;
}

/* The script's marks are those of the run from `first_mark` on. */
static void add_script(struct builder *builder, const struct script *script, uint32_t first_mark)
{
    const struct run *run = builder->run;
    EACH_ACTION(script, action)
    {
        if (action->step == STEP_WORK) {
            struct node *node = add_node(builder, action, action->site, action->class);
            builder->place++;
            if (node)
                node->to = builder->place;
        } else if (action->step == STEP_MARK || action->step == STEP_STATISTICS) {
            uint32_t number = first_mark + action->argument[0];
            const volatile uint64_t *result =
                result_of(&builder->submission->results, run->results, number);
            if (action->step == STEP_MARK)
                add_mark(builder, &run->script->marks, number,
                         action->argument[1] && builder->trusted, result);
            else
                builder->statistics = result;
        } else if (action->step == STEP_CLOSE) {
            builder->place += action->class == CLASS_PASS;
            close_class(builder, action->class);
        } else if (action->class == CLASS_LABEL && builder->labels == LABEL_DEPTH) {
            builder->carried->too_deep++;
        } else if (open_node(builder, action, action->site, action->class)) {
            builder->labels += action->class == CLASS_LABEL;
            builder->place += action->class == CLASS_PASS;
            if (action->step == STEP_CALL) {
                add_script(builder, action->secondary, first_mark + action->argument[0]);
                close_class(builder, CLASS_BUFFER);
            }
        }
    }
    builder->outline->omitted += script->omitted;
}

static void take_up_labels(struct builder *builder, uint32_t mark)
{
    const struct carried *carried = builder->carried;
    for (builder->labels = 0; builder->labels < carried->count; builder->labels++) {
        struct node *node = open_node(builder, NULL, carried->sites[builder->labels], CLASS_LABEL);
        node->flags = ACTION_CONTINUED;
        node->earlier = carried->earlier[builder->labels];
        node->first_mark = mark;
    }
}

static void hand_on_labels(const struct builder *builder, const struct pieces *cut)
{
    struct carried *carried = builder->carried;
    carried->count = 0;
    for (uint32_t i = 0; i < cut->count && carried->count < LABEL_DEPTH; i++) {
        const struct node *node = &builder->outline->nodes[cut->nodes[i]];
        if (node->class != CLASS_LABEL)
            continue;
        builder->outline->open[carried->count] = cut->nodes[i];
        carried->earlier[carried->count] = 0;
        carried->sites[carried->count++] = node->site;
    }
}

/* Buffers that a suspended pass joins are one node. */
struct outline *outline_build(const struct submission *submission, struct carried *carried)
{
    static struct outline outline;
    outline.nodes = outline.nodes ? outline.nodes : malloc(NODE_LIMIT * sizeof *outline.nodes);
    outline.marks = outline.marks ? outline.marks : malloc(MARK_LIMIT * sizeof *outline.marks);
    if (!outline.nodes || !outline.marks)
        return NULL;
    outline.node_count = outline.mark_count = outline.omitted = 0;
    struct builder builder = {.outline = &outline, .submission = submission, .carried = carried};
    struct pieces cut;
    struct node *root = open_node(&builder, NULL, submission->site, CLASS_SUBMISSION);
    for (uint32_t i = 0; i < submission->count; i++) {
        const struct run *run = builder.run = &submission->runs[i];
        if (run->separable) {
            uint32_t mark = add_joint(&builder, run->mark);
            close_level(&builder, 1, mark, &cut);
            struct node *buffer = open_node(&builder, NULL, run->site, CLASS_BUFFER);
            if (buffer)
                buffer->first_mark = mark;
            if (i)
                go_on(&builder, &cut, mark);
            else
                take_up_labels(&builder, root->first_mark = mark);
        }
        if (run->script)
            add_script(&builder, run->script, 0);
    }
    root->last_mark = add_joint(&builder, submission->end_mark);
    root->to = builder.place;
    close_level(&builder, 1, root->last_mark, &cut);
    hand_on_labels(&builder, &cut);
    return &outline;
}

/* The first or the last with a time at that place; NULL if there is none. */
static const struct mark *find_mark(const struct outline *outline, uint32_t place, bool last)
{
    uint32_t low = 0;
    for (uint32_t high = outline->mark_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (outline->marks[middle].place < place)
            low = middle + 1;
        else
            high = middle;
    }
    const struct mark *found = NULL;
    for (const struct mark *mark = outline->marks + low;
         mark < outline->marks + outline->mark_count && mark->place == place && (last || !found);
         mark++)
        found = mark->stamp ? mark : found;
    return found;
}

static int64_t within(int64_t time, const struct node *node)
{
    return !node || !(node->flags & ACTION_TIMED) ? time
           : time < node->start                   ? node->start
           : time > node->end                     ? node->end
                                                  : time;
}

static int64_t time_so_far(const struct node *piece)
{
    int64_t before = piece->flags & ACTION_CONTINUED ? piece->earlier : 1;
    return before && piece->flags & ACTION_TIMED ? before + piece->end - piece->start : 0;
}

void outline_time(struct outline *outline, struct carried *carried)
{
    for (struct node *node = outline->nodes; node < outline->nodes + outline->node_count; node++) {
        if (node->previous != NO_NODE)
            node->earlier = time_so_far(&outline->nodes[node->previous]);
        if (!node->site)
            continue;
        const struct mark *first = node->first_mark != NO_MARK
                                       ? &outline->marks[node->first_mark]
                                       : find_mark(outline, node->from, true);
        const struct mark *last = node->last_mark != NO_MARK ? &outline->marks[node->last_mark]
                                                             : find_mark(outline, node->to, false);
        if (!first || !last || !first->stamp || !last->stamp)
            continue;
        const struct node *parent = node->parent == NO_NODE ? NULL : &outline->nodes[node->parent];
        node->end = within(last->time, parent);
        node->start = first < last ? within(first->time, parent) : node->end;
        node->flags |= ACTION_TIMED;
    }
    for (uint32_t i = 0; i < carried->count; i++)
        carried->earlier[i] = time_so_far(&outline->nodes[outline->open[i]]);
}

enum command outline_command(const struct node *node)
{
    return node->action ? node->action->command : node->depth ? COMMAND_NONE : COMMAND_SUBMIT;
}
