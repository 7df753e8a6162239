#include "trace/export_profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trace/tables.h"

struct gathering {
    struct trace *trace;
    struct interned *uses;
    uint32_t known; /* how much of `path` is valid */
    struct {
        uint32_t name;
        uint32_t node;
    } path[DEPTH_LIMIT];
};

/* A zone is a function in no file of code, at the first place that has its name. */
static uint32_t zone_spot(struct trace *trace, uint32_t name)
{
    struct stacks *stacks = &trace->stacks;
    struct spot spot = {.offset = (uint64_t)name + 1,
                        .unit = CODE_UNKNOWN,
                        .first_line = stacks->lines->len,
                        .line_count = 1};
    uint32_t index = interned_find(&stacks->spots, &spot);
    if (index != NONE)
        return index;
    const char *places = trace_name(trace, name)->places;
    g_autofree char *file = g_strndup(places, strcspn(places, "\n"));
    char *colon = strrchr(file, ':');
    struct line line = {name, NONE, 0};
    if (colon) {
        *colon = 0;
        line.file = tables_name(trace, SITE_LABEL, file, "");
        line.number = (uint32_t)strtoul(colon + 1, NULL, 10);
    }
    g_array_append_val(stacks->lines, line);
    return interned_add(&stacks->spots, &spot);
}

static uint32_t descend(struct gathering *gathering, uint32_t depth, uint32_t name)
{
    if (depth < gathering->known && gathering->path[depth].name == name)
        return gathering->path[depth].node;
    struct trace *trace = gathering->trace;
    struct node node = {depth ? gathering->path[depth - 1].node : NONE, zone_spot(trace, name)};
    uint32_t index = tables_intern(trace, &trace->stacks.nodes, &node);
    gathering->known = depth + 1;
    gathering->path[depth].name = name;
    return gathering->path[depth].node = index == NONE ? CODE_LOST : index;
}

static void add_zone(void *context, const struct walk *walk, const struct span *span)
{
    struct gathering *gathering = context;
    if (trace_name(walk->trace, span->name)->is.kind != SITE_ZONE || span->kind != SITE_ZONE)
        return;
    uint32_t depth = walk->record ? 0 : span->depth;
    uint32_t caller = NONE;
    for (uint32_t level = 0; level < depth; level++)
        caller = descend(gathering, level, walk->stack[level].name);
    struct use use = {
        .kind = USE_RUNNING,
        .thread = threads_find(walk->trace, walk->source->is.process, MAX(walk->tid, 1), NULL),
        .subject = descend(gathering, depth, span->name),
        .count = span->began ? span->weight : 0,
        .time = (double)(span->end - span->from)};
    if (span->weight > 1)
        use.time +=
            (double)(CLAMP(span->certain, span->from, span->end) - span->from) * (span->weight - 1);
    uses_add(gathering->uses, use);
    if (caller != NONE)
        uses_add(gathering->uses, (struct use){USE_RUNNING, use.thread, caller, .time = -use.time});
}

static void name_thread(void *context, struct walk *walk, const struct record *record, int64_t time)
{
    (void)context;
    (void)time;
    if (record->kind != RECORD_RUN)
        return;
    g_autofree char *name = record_text(record);
    threads_find(walk->trace, walk->source->is.process, walk->tid, name);
}

static uint32_t innermost(const struct trace *trace, const struct use *use)
{
    return stacks_climb(&trace->stacks, &(struct climb){.node = use->subject})->function;
}

/* Where calls were sampled, the walk only says how a zone's self time divides among its stacks.
 * How much there is comes from the figures, which know the exact counts. */
static void scale_to_figures(const struct export_pass *pass, struct interned *uses)
{
    struct sum {
        double found;
        const struct row *row;
    };
    g_autofree struct sum *sums = g_new0(struct sum, pass->trace->names->len);
    EACH_ITEM(pass->stats->zones, struct row, row)
        sums[row->index].row = row->self_estimated && !isnan(row->self) ? row : NULL;
    EACH_ITEM(uses->items, struct use, use) {
        struct sum *sum = &sums[innermost(pass->trace, use)];
        use->time = fmax(use->time, sum->row ? 1 : 0);
        sum->found += use->time;
    }
    EACH_ITEM(uses->items, struct use, use) {
        const struct sum *sum = &sums[innermost(pass->trace, use)];
        use->time *= sum->row ? sum->row->self / sum->found : 1;
    }
}

static void add_up(const struct trace *trace, struct profile *profile)
{
    profile->count = profile->time = 0;
    EACH_ITEM(profile->uses.items, struct use, use)
        if (flame_takes(trace, use, PROFILE_CHOICE)) {
            profile->count += use->count;
            profile->time += use->time;
        }
}

static bool has_zones(const struct stats *stats)
{
    EACH_ITEM(stats->zones, struct row, row)
        if (row->name->is.kind == SITE_ZONE && row->self > 0)
            return true;
    return false;
}

struct profile export_profile(struct export_pass *pass)
{
    static const struct walk_handlers handlers = {.span = add_zone, .record = name_thread};
    struct profile profile = {.uses = USES_NEW()};
    uses_merge(&profile.uses, &pass->stats->uses);
    add_up(pass->trace, &profile);
    if (profile.count >= PROFILE_SAMPLES_NEEDED || !has_zones(pass->stats))
        return profile;
    interned_clear(&profile.uses);
    profile = (struct profile){.of_zones = true, .uses = USES_NEW()};
    export_scan(pass, &handlers, &(struct gathering){.trace = pass->trace, .uses = &profile.uses});
    scale_to_figures(pass, &profile.uses);
    add_up(pass->trace, &profile);
    return profile;
}
