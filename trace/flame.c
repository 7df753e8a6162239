#include "trace/flame.h"

#include <string.h>

/* Deeper stacks, which inlining can make, keep their innermost functions. */
#define FUNCTION_LIMIT 1024

bool flame_takes(const struct trace *trace, const struct use *use, struct flame_choice choice)
{
    if (use->kind != (choice.blocked ? USE_BLOCKED : USE_RUNNING) ||
        (choice.thread != NONE && choice.thread != use->thread))
        return false;
    uint32_t process = trace_thread(trace, use->thread)->process;
    return choice.process == NONE ? trace_shows_process(trace, process) : process == choice.process;
}

/* By a weighted majority vote. */
static void note_line(struct branch *branch, uint32_t line, double time,
                      const struct stacks *stacks)
{
    const struct line *given = stacks_line_at(stacks, line);
    const struct line *leading = stacks_line_at(stacks, branch->line);
    branch->line_lead +=
        given->number == leading->number && given->file == leading->file ? time : -time;
    if (branch->line_lead < 0) {
        branch->line = line;
        branch->line_lead = -branch->line_lead;
    }
}

static void add_stack(const struct trace *trace, struct interned *tree, const struct use *use,
                      bool bottom_up)
{
    const struct line *lines[FUNCTION_LIMIT];
    uint32_t count = 0;
    struct climb climb = {.node = use->subject};
    for (const struct line *line;
         count < FUNCTION_LIMIT && (line = stacks_climb(&trace->stacks, &climb));)
        if (!count || line->function != lines[count - 1]->function ||
            !stacks_is_mark(trace, line->function))
            lines[count++] = line;
    uint32_t at = 0;
    BRANCH(tree, 0)->time += use->time;
    BRANCH(tree, 0)->count += use->count;
    for (uint32_t depth = 1; depth <= count; depth++) {
        const struct line *line = lines[bottom_up ? depth - 1 : count - depth];
        uint32_t number = (uint32_t)(line - stacks_line_at(&trace->stacks, 0));
        at = interned_add(
            tree, &(struct branch){
                      .parent = at, .function = line->function, .depth = depth, .line = number});
        struct branch *branch = BRANCH(tree, at);
        branch->time += use->time;
        branch->count += use->count;
        branch->self += depth == (bottom_up ? 1 : count) ? use->time : 0;
        note_line(branch, number, use->time, &trace->stacks);
    }
}

struct ordering {
    const struct trace *trace;
    const struct interned *tree;
};

static int compare_names(const void *left, const void *right, void *context)
{
    const struct ordering *ordering = context;
    return strcmp(
        trace_name(ordering->trace, BRANCH(ordering->tree, *(const uint32_t *)right)->function)
            ->text,
        trace_name(ordering->trace, BRANCH(ordering->tree, *(const uint32_t *)left)->function)
            ->text);
}

struct interned flame_grow(const struct trace *trace, const struct interned *uses,
                           struct flame_choice choice)
{
    struct interned tree = INTERNED(struct branch, first_child);
    interned_add(&tree, &(struct branch){.parent = NONE, .function = NONE});
    EACH_ITEM(uses->items, struct use, use)
        if (flame_takes(trace, use, choice))
            add_stack(trace, &tree, use, choice.bottom_up);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t index = 1; index < tree.items->len; index++)
        g_array_append_val(order, index);
    g_array_sort_with_data(order, compare_names, &(struct ordering){trace, &tree});
    EACH_ITEM(order, uint32_t, index) {
        struct branch *parent = BRANCH(&tree, BRANCH(&tree, *index)->parent);
        BRANCH(&tree, *index)->next = parent->first_child;
        parent->first_child = *index;
    }
    return tree;
}

uint32_t flame_child(const struct interned *tree, uint32_t parent, uint32_t function)
{
    return interned_find(tree, &(struct branch){.parent = parent, .function = function});
}

double flame_matching(const struct trace *trace, const struct interned *tree, const char *text)
{
    g_autofree bool *inside = g_new0(bool, tree->items->len);
    double time = 0;
    for (uint32_t index = 1; index < tree->items->len; index++) {
        const struct branch *branch = BRANCH(tree, index);
        inside[index] =
            inside[branch->parent] || strcasestr(trace_name(trace, branch->function)->text, text);
        time += inside[index] && !inside[branch->parent] ? branch->time : 0;
    }
    return time;
}
