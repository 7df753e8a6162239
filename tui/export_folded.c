/* Folded stacks: a line for each, with its frames between semicolons and then a number. */
#include <inttypes.h>

#include "tui/export.h"
#include "tui/text.h"

struct folder {
    struct export_file *file;
    const struct trace *trace;
    struct interned tree;
    GString *stack;
    double unit;      /* the time that 1 stands for */
    double time;      /* so far; rounding this, not each line, keeps the total right */
    uint64_t written; /* the sum of the lines' numbers */
};

static void fold(struct folder *folder, const struct branch *branch)
{
    folder->time += branch->self;
    uint64_t total = export_whole(folder->time / folder->unit);
    if (total > folder->written)
        g_string_append_printf(folder->file->buffer, "%s %" PRIu64 "\n", folder->stack->str,
                               total - folder->written);
    folder->written = total;
    export_spill(folder->file);

    size_t length = folder->stack->len;
    for (uint32_t at = branch->first_child; at; at = BRANCH(&folder->tree, at)->next) {
        const struct branch *child = BRANCH(&folder->tree, at);
        g_autofree char *name = text_clean(trace_name(folder->trace, child->function)->text, "");
        g_string_append(folder->stack, length ? ";" : "");
        g_string_append(folder->stack, *name ? g_strdelimit(name, ";", ':') : "[unnamed]");
        fold(folder, child);
        g_string_truncate(folder->stack, length);
    }
}

/* The sampler's rate can change during a run, so samples are shared out by their time. */
void export_folded(struct export_file *file, const struct trace *trace,
                   const struct profile *profile)
{
    if (profile->time <= 0)
        return;
    g_autoptr(GString) stack = g_string_new(NULL);
    struct folder folder = {.file = file,
                            .trace = trace,
                            .tree = flame_grow(trace, &profile->uses, PROFILE_CHOICE),
                            .stack = stack,
                            .unit = profile->of_zones ? 1 : profile->time / profile->count};
    fold(&folder, BRANCH(&folder.tree, 0));
    interned_clear(&folder.tree);
}
