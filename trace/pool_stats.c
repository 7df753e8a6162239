#include <string.h>

#include "trace/cpu_stats.h"

/* Hoards whose stacks blame the same line are one row. */
struct hoard_sums {
    uint32_t pool;
    uint32_t zone;
    uint32_t place;
    struct line line;
    const struct hoard *largest;
    struct hoard_row row;
};

/* Of the frames that took the sample. */
static uint32_t skip_own(const struct trace *trace, uint32_t node)
{
    while (node != NONE) {
        const struct node *at = stacks_node_at(&trace->stacks, node);
        const struct unit *unit =
            stacks_unit_at(&trace->stacks, stacks_spot_at(&trace->stacks, at->spot)->unit);
        if (at->caller == NONE ||
            !g_str_has_prefix(trace_name(trace, unit->function)->text, "[libzonetop"))
            break;
        node = at->caller;
    }
    return node;
}

static char *describe_site(const struct trace *trace, const struct hoard_sums *sums, bool brief)
{
    bool stacked = sums->row.node != NONE;
    const struct name *function = trace_name(trace, sums->line.function);
    g_autofree char *name = !stacked ? g_strdup("")
                            : brief  ? name_brief(function)
                                     : g_strdup(function->text);
    g_autofree char *place =
        stacked ? stacks_place(trace, &sums->line)
                : g_strdup(sums->place == NONE ? "" : trace_name(trace, sums->place)->text);
    return g_strconcat(name, *name && *place ? " " : "", brief ? basename(place) : place, NULL);
}

static char *describe_stack(const struct trace *trace, uint32_t node)
{
    GString *text = g_string_new(NULL);
    struct climb climb = {.node = node};
    for (const struct line *line; (line = stacks_climb(&trace->stacks, &climb));)
        g_string_append_printf(text, "%s%s", text->len ? ";" : "",
                               trace_name(trace, line->function)->text);
    return g_string_free(text, false);
}

static int compare_hoards(const void *left, const void *right)
{
    const struct hoard_row *a = left;
    const struct hoard_row *b = right;
    return a->live != b->live ? falling(a->live, b->live) : falling(a->bytes, b->bytes);
}

static int compare_pools(const void *left, const void *right)
{
    return falling(((const struct pool_row *)left)->peak, ((const struct pool_row *)right)->peak);
}

static void add_hoard(const struct trace *trace, struct interned *all, const struct hoard *hoard)
{
    struct hoard_sums key = {hoard->pool, hoard->zone, hoard->place, .largest = hoard};
    if (hoard->node != NONE)
        key.line = *stacks_blame(trace, skip_own(trace, hoard->node), &(uint32_t){0});
    uint32_t index = interned_add(all, &key);
    struct hoard_sums *sums = &g_array_index(all->items, struct hoard_sums, index);
    if (hoard->live_bytes > sums->largest->live_bytes ||
        (!sums->largest->live_bytes && hoard->bytes > sums->largest->bytes))
        sums->largest = hoard;
    sums->row.live += hoard->live_bytes;
    sums->row.live_count += hoard->live_calls;
    sums->row.count += hoard->calls;
    sums->row.bytes += hoard->bytes;
}

void pool_stats_add(struct stats *stats, const struct trace *trace)
{
    EACH_ITEM(trace->pools.all.items, struct pool, pool) {
        struct pool_row row = {.process = trace_process(trace, pool->process),
                               .pool = stats->pools->len,
                               .name = trace_name(trace, pool->name)->text,
                               .note = pool->flags & POOL_LOSSY  ? "events were lost"
                                       : pool->flags & POOL_LATE ? "since watched"
                                       : pool->flags             ? "sampled"
                                                                 : "",
                               .live = (double)pool->live,
                               .peak = (double)pool->peak,
                               .estimated = pool->flags};
        g_array_append_val(stats->pools, row);
    }
    struct interned all = INTERNED(struct hoard_sums, largest);
    EACH_ITEM(trace->pools.hoards.items, struct hoard, hoard)
        if (hoard->calls)
            add_hoard(trace, &all, hoard);
    EACH_ITEM(all.items, struct hoard_sums, sums) {
        struct pool_row *pool = &g_array_index(stats->pools, struct pool_row, sums->pool);
        struct hoard_row *row = &sums->row;
        pool->live_count += row->live_count;
        pool->count += row->count;
        pool->bytes += row->bytes;
        row->process = pool->process;
        row->pool = sums->pool;
        row->name = pool->name;
        row->estimated = pool->estimated;
        row->node = skip_own(trace, sums->largest->node);
        row->site = stats_keep(stats, describe_site(trace, sums, false));
        row->brief = stats_keep(stats, describe_site(trace, sums, true));
        row->zone = sums->zone == NONE ? NULL : trace_name(trace, sums->zone)->text;
        row->stack = row->node == NONE ? NULL : stats_keep(stats, describe_stack(trace, row->node));
        g_array_append_vals(stats->hoards, row, 1);
    }
    interned_clear(&all);
    g_array_sort(stats->pools, compare_pools);
    g_array_sort(stats->hoards, compare_hoards);
}
