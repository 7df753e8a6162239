#include "trace/stats.h"

#include <math.h>
#include <string.h>

#include "trace/cpu_stats.h"
#include "trace/gpu_stats.h"

#define UNFINISHED_A_QUEUE 16

struct builder {
    const struct trace *trace;
    bool by_process;
    GHashTable *rows; /* by process and name */
    struct tally *rest;
    double thread_time; /* the window's length on all threads together */
};

static void *row_key(uint32_t process, uint32_t name)
{
    return GSIZE_TO_POINTER((size_t)process << 32 | name); /* NOLINT(performance-no-int-to-ptr) */
}

static void add_tally(struct builder *builder, const struct tally *tally)
{
    const struct trace *trace = builder->trace;
    for (uint32_t index = 0; index < tally->figures->len; index++) {
        if (!tally->figures->pdata[index])
            continue;
        const struct series *series = trace_series(trace, index);
        void *key = row_key(builder->by_process ? series->is.process : NONE, series->is.name);
        struct row *row = g_hash_table_lookup(builder->rows, key);
        if (!row) {
            enum site_kind kind = trace_name(trace, series->is.name)->is.kind;
            row = g_new(struct row, 1);
            *row = (struct row){
                .index = series->is.name,
                .name = trace_name(trace, series->is.name),
                .text = trace_name(trace, series->is.name)->text,
                .kind = kind == SITE_GPU    ? "gpu"
                        : kind == SITE_SPAN ? "span"
                                            : "cpu",
                .process = builder->by_process ? trace_process(trace, series->is.process) : NULL,
                .figures = figures_new()};
            g_hash_table_insert(builder->rows, key, row);
        }
        figures_merge(row->figures, tally->figures->pdata[index]);
    }
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    struct tally without_figures = *tally;
    without_figures.figures = none;
    tally_merge(builder->rest, &without_figures);
}

/* Weights add up to the exact count only on average, and not at all after a loss. Scaling takes the
 * calls that they miss to be like the ones that were timed. */
static double scaled(const struct row *row, struct times times)
{
    const struct sums *sums = &row->figures->sums;
    times.weighted = fmax(times.weighted, 0); /* the clock's cost is known only roughly */
    if (sums->weight)
        times.weighted *= (row->count - (double)sums->exact) / (double)sums->weight;
    else if (sums->exact)
        times.exact *= row->count / (double)sums->exact;
    return times_sum(times);
}

static void work_out(struct row *row)
{
    const struct sums *sums = &row->figures->sums;
    row->estimated = sums->sampled & SAMPLED_CALLS || sums->calls > sums->timed;
    row->self_estimated = row->estimated || sums->sampled;
    row->count = (double)MAX(sums->calls, sums->timed);
    row->shrink = 1;
    double gross = scaled(row, sums->gross);
    bool known = sums->timed || sums->ended || gross != 0;
    row->total = known ? scaled(row, sums->total) : NAN;
    row->self = known ? gross - sums->children : NAN;
    row->last = sums->timed ? sums->last : NAN;
    row->least = sums->ended ? sums->least : NAN;
    row->most = sums->ended ? sums->most : NAN;
    row->median = histogram_quantile(&row->figures->lengths, 0.5);
    row->p99 = histogram_quantile(&row->figures->lengths, 0.99);
    row->median = CLAMP(row->median, row->least, row->most);
    row->p99 = CLAMP(row->p99, row->least, row->most);
    if (row->name->is.kind == SITE_PLOT || row->name->is.kind == SITE_FRAME)
        row->mean = sums->ended ? sums->total.exact / (double)sums->ended : NAN;
    else
        row->mean = row->count && known ? gross / row->count : NAN;
}

static struct row *find_row(const struct builder *builder, uint32_t process, uint32_t name)
{
    return g_hash_table_lookup(builder->rows, row_key(process, name));
}

/* One unlucky sample can make an estimate longer than is possible: than callers whose time is
 * known, or at the top, than the window on every thread. */
static void fit_inside_callers(const struct builder *builder, uint32_t process, struct row *row)
{
    double room = 0;
    for (uint32_t i = 0; row->estimated && i < row->figures->callers->len; i++) {
        const struct caller *caller = &g_array_index(row->figures->callers, struct caller, i);
        const struct row *parent = find_row(builder, process, caller->name);
        if (caller->name != row->index)
            room += parent && !parent->estimated && parent->total > 0 ? parent->total
                                                                      : builder->thread_time;
    }
    if (room > 0 && row->total > room && row->name->is.kind == SITE_ZONE) {
        row->shrink = room / row->total;
        row->self -= row->total - room;
        row->total = room;
        row->mean *= row->shrink;
    }
}

static double edge_time(const struct row *callee, const struct caller *edge)
{
    return scaled(callee, edge->time) * (edge->name == callee->index ? 1 : callee->shrink);
}

/* What a zone gains by scaling, its callers lose from their self time. */
static void charge_callers(const struct builder *builder, uint32_t process, const struct row *row)
{
    for (uint32_t i = 0; i < row->figures->callers->len; i++) {
        const struct caller *caller = &g_array_index(row->figures->callers, struct caller, i);
        struct row *parent = find_row(builder, process, caller->name);
        if (parent) {
            parent->self -= edge_time(row, caller) - times_sum(caller->time);
            parent->self_estimated |= row->estimated;
        }
    }
}

static int compare_falling(double a, double b)
{
    return falling(isnan(a) ? -1 : a, isnan(b) ? -1 : b);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    bool zones = a->name->is.kind == SITE_ZONE || a->name->is.kind == SITE_GPU ||
                 a->name->is.kind == SITE_SPAN;
    int order = zones                              ? compare_falling(a->self, b->self)
                : a->name->is.kind == SITE_COMMAND ? compare_falling(a->count, b->count)
                                                   : 0;
    if (!order && a->index != b->index)
        order = a->index < b->index ? -1 : 1;
    return order || !a->process
               ? order
               : compare_falling((double)b->process->is.pid, (double)a->process->is.pid);
}

static void clear_row(void *row)
{
    figures_free(((struct row *)row)->figures);
}

static GArray *rows_new(void)
{
    GArray *rows = g_array_new(false, false, sizeof(struct row));
    g_array_set_clear_func(rows, clear_row);
    return rows;
}

static void file_row(struct stats *stats, struct row *row)
{
    enum site_kind kind = row->name->is.kind;
    if (!row->count && isnan(row->total)) {
        clear_row(row);
        return;
    }
    if (kind != SITE_PLOT && !isnan(row->total)) {
        row->total = round(fmax(row->total, 0));
        row->self = round(CLAMP(row->self, 0, row->total));
        row->mean = row->mean < 0 ? 0 : row->mean;
    }
    row->self = kind == SITE_SPAN ? NAN : row->self; /* it is no thread's time */
    row->rate = row->count * (double)SECOND / stats->duration;
    row->total_share = row->total / stats->duration;
    row->self_share = row->self / stats->duration;
    g_array_append_vals(kind == SITE_FRAME     ? stats->frames
                        : kind == SITE_PLOT    ? stats->plots
                        : kind == SITE_COMMAND ? stats->commands
                                               : stats->zones,
                        row, 1);
}

static void add_rows(struct stats *stats, const struct builder *builder)
{
    GHashTableIter rows;
    void *key;
    void *row;
    for (g_hash_table_iter_init(&rows, builder->rows); g_hash_table_iter_next(&rows, NULL, &row);)
        work_out(row);
    for (g_hash_table_iter_init(&rows, builder->rows); g_hash_table_iter_next(&rows, &key, &row);)
        fit_inside_callers(builder, (uint32_t)(GPOINTER_TO_SIZE(key) >> 32), row);
    for (g_hash_table_iter_init(&rows, builder->rows); g_hash_table_iter_next(&rows, &key, &row);)
        charge_callers(builder, (uint32_t)(GPOINTER_TO_SIZE(key) >> 32), row);
    for (g_hash_table_iter_init(&rows, builder->rows); g_hash_table_iter_next(&rows, NULL, &row);)
        file_row(stats, row);
    g_array_sort(stats->zones, compare_rows);
    g_array_sort(stats->frames, compare_rows);
    g_array_sort(stats->plots, compare_rows);
    g_array_sort(stats->commands, compare_rows);
}

static void add_gpu_figures(struct stats *stats, const struct trace *trace)
{
    double all_work = 0;
    for (uint32_t i = 0; i < stats->zones->len; i++) {
        const struct row *row = &g_array_index(stats->zones, struct row, i);
        all_work += row->name->is.kind == SITE_GPU && row->self > 0 ? row->self : 0;
    }
    for (uint32_t i = 0; i < stats->zones->len; i++) {
        struct row *row = &g_array_index(stats->zones, struct row, i);
        bool work = row->name->is.kind == SITE_GPU;
        row->gpu = trace->devices->len && !work ? row->figures->sums.gpu : NAN;
        row->gpu_estimated = !work && row->figures->sums.gpu_flags & (GPU_SAMPLED | GPU_INFERRED);
        if (work) {
            gpu_stats_describe(stats, row);
            row->work.share = row->self / all_work;
            g_array_append_vals(stats->kernels, row, 1);
        }
    }
}

static void add_processes(struct stats *stats, const struct builder *builder)
{
    const struct trace *trace = builder->trace;
    struct process_row *all = &stats->all;
    all->lost = (double)builder->rest->missed;
    for (uint32_t index = 0; index < trace->processes->len; index++) {
        const struct health *health = tally_health(builder->rest, index);
        const struct process *process = trace_process(trace, index);
        struct process_row row = {
            .process = process,
            .name = process->name,
            .state = process->is.running   ? "running"
                     : process->is.cut_off ? "unknown"
                                           : "ended",
            .reported = health->reports || health->events,
            .events = (double)health->events,
            .event_rate = (double)health->events * (double)SECOND / stats->duration,
            .overhead = health->covered ? fmin(health->stolen / health->covered, 1) : 0,
            .fill = health->fill,
            .lag = health->lag,
            .lost = (double)health->lost};
        for (uint32_t i = 0; i < stats->queues->len; i++) {
            const struct queue_row *queue = &g_array_index(stats->queues, struct queue_row, i);
            row.estimated |= queue->process == process && queue->items;
        }
        all->estimated |= row.estimated;
        all->events += row.events;
        all->event_rate += row.event_rate;
        all->overhead = fmax(all->overhead, row.overhead);
        all->fill = fmax(all->fill, row.fill);
        all->lag = fmax(all->lag, row.lag);
        all->lost += row.lost;
        if (trace_shows_process(trace, index))
            g_array_append_val(stats->processes, row);
    }
}

struct stats *stats_new(const struct trace *trace, enum window window, int64_t now, bool by_process)
{
    struct builder builder = {.trace = trace,
                              .by_process = by_process,
                              .rows = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              .rest = tally_new(0)};
    int64_t from = window == WINDOW_WHOLE ? 0 : trace->current->from;
    const GList *recent = window == WINDOW_RECENT ? trace->recent.head : trace->recent.tail;
    if (window == WINDOW_WHOLE)
        add_tally(&builder, trace->past);
    for (; window != WINDOW_WHOLE && recent; recent = recent->next) {
        from = MIN(from, ((const struct tally *)recent->data)->from);
        add_tally(&builder, recent->data);
    }
    if (window != WINDOW_LAST_CUT)
        add_tally(&builder, trace->current);

    struct stats *stats = g_new(struct stats, 1);
    *stats = (struct stats){.duration = (double)MAX(now - MAX(from, trace->is.start), 1),
                            .zones = rows_new(),
                            .frames = rows_new(),
                            .plots = rows_new(),
                            .commands = rows_new(),
                            .kernels = g_array_new(false, false, sizeof(struct row)),
                            .queues = g_array_new(false, false, sizeof(struct queue_row)),
                            .verdicts = g_array_new(false, false, sizeof(struct verdict_row)),
                            .idles = g_array_new(false, false, sizeof(struct idle_row)),
                            .stalls = g_array_new(false, false, sizeof(struct stall_row)),
                            .counters = g_array_new(false, false, sizeof(struct counter_row)),
                            .boards = g_array_new(false, false, sizeof(struct board_row)),
                            .functions = g_array_new(false, false, sizeof(struct function_row)),
                            .threads = g_array_new(false, false, sizeof(struct thread_row)),
                            .locks = g_array_new(false, false, sizeof(struct lock_row)),
                            .blocks = g_array_new(false, false, sizeof(struct block_row)),
                            .pools = g_array_new(false, false, sizeof(struct pool_row)),
                            .hoards = g_array_new(false, false, sizeof(struct hoard_row)),
                            .texts = g_ptr_array_new_with_free_func(g_free),
                            .processes = g_array_new(false, false, sizeof(struct process_row))};
    for (uint32_t lane = 0; lane < trace->lanes->len; lane++)
        builder.thread_time +=
            trace_lane(trace, lane)->is.kind == LANE_THREAD ? stats->duration : 0;
    add_rows(stats, &builder);
    add_gpu_figures(stats, trace);
    gpu_stats_add(stats, trace, builder.rest, window == WINDOW_WHOLE);
    stats->uses = builder.rest->uses;
    builder.rest->uses = USES_NEW();
    function_stats_add(stats, trace, &stats->uses, by_process);
    lock_stats_add(stats, trace, &stats->uses);
    pool_stats_add(stats, trace);
    add_processes(stats, &builder);
    g_hash_table_unref(builder.rows);
    tally_free(builder.rest);
    return stats;
}

void stats_free(struct stats *stats)
{
    if (!stats)
        return;
    GArray *arrays[] = {stats->zones,     stats->frames,   stats->plots,    stats->kernels,
                        stats->processes, stats->queues,   stats->verdicts, stats->idles,
                        stats->stalls,    stats->counters, stats->boards,   stats->commands,
                        stats->functions, stats->threads,  stats->locks,    stats->blocks,
                        stats->pools,     stats->hoards};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    interned_clear(&stats->uses);
    g_ptr_array_unref(stats->texts);
    g_free(stats);
}

double stats_lost(const struct trace *trace)
{
    double lost = 0;
    const struct tally *tallies[] = {trace->past, trace->current};
    for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++) {
        lost += (double)tallies[i]->missed;
        for (uint32_t process = 0; process < tallies[i]->health->len; process++)
            lost += (double)g_array_index(tallies[i]->health, struct health, process).lost;
    }
    return lost;
}

static int compare_relatives(const void *left, const void *right)
{
    return compare_falling(((const struct relative *)left)->time,
                           ((const struct relative *)right)->time);
}

static void add_relative(GArray *relatives, const struct name *name, const struct row *callee,
                         const struct caller *edge)
{
    struct relative relative = {.name = name,
                                .calls = scaled(callee, edge->calls),
                                .time = fmax(edge_time(callee, edge), 0),
                                .estimated = callee->estimated};
    g_array_append_val(relatives, relative);
}

GArray *stats_callers(const struct trace *trace, const struct row *row)
{
    GArray *relatives = g_array_new(false, false, sizeof(struct relative));
    for (uint32_t i = 0; i < row->figures->callers->len; i++) {
        const struct caller *edge = &g_array_index(row->figures->callers, struct caller, i);
        add_relative(relatives, edge->name == NO_NAME ? NULL : trace_name(trace, edge->name), row,
                     edge);
    }
    g_array_sort(relatives, compare_relatives);
    return relatives;
}

GArray *stats_callees(const struct stats *stats, const struct row *row)
{
    GArray *relatives = g_array_new(false, false, sizeof(struct relative));
    for (uint32_t index = 0; index < stats->zones->len; index++) {
        const struct row *callee = &g_array_index(stats->zones, struct row, index);
        for (uint32_t i = 0; callee->process == row->process && i < callee->figures->callers->len;
             i++) {
            const struct caller *edge = &g_array_index(callee->figures->callers, struct caller, i);
            if (edge->name == row->index)
                add_relative(relatives, callee->name, callee, edge);
        }
    }
    g_array_sort(relatives, compare_relatives);
    return relatives;
}

static void add_unfinished_work(GArray *list, const struct trace *trace, const struct lane *lane)
{
    g_autoptr(GArray) tickets = queue_tickets(trace_queue(trace, lane->is.queue), false);
    for (uint32_t i = 0; i < MIN(tickets->len, UNFINISHED_A_QUEUE); i++) {
        const struct ticket *ticket = &g_array_index(tickets, struct ticket, i);
        const struct name *name =
            ticket->series == NONE
                ? NULL
                : trace_name(trace, trace_series(trace, ticket->series)->is.name);
        struct unfinished entry = {
            .process = trace_process(trace, lane->is.process),
            .thread = lane->name,
            .name = name ? name->text : "(submitted work)",
            .kind = "gpu",
            .launcher = ticket->lane == NONE ? NULL : trace_lane(trace, ticket->lane)->name,
            .zone = ticket->zone == NO_NAME ? NULL : trace_name(trace, ticket->zone)->text,
            .named = name};
        g_array_append_val(list, entry);
    }
}

GArray *stats_unfinished(const struct trace *trace)
{
    GArray *list = g_array_new(false, false, sizeof(struct unfinished));
    for (uint32_t index = 0; index < trace->lanes->len; index++) {
        const struct lane *lane = trace_lane(trace, index);
        struct unfinished entry = {
            .process = trace_process(trace, lane->is.process), .thread = lane->name, .kind = "cpu"};
        for (uint32_t depth = 0; depth < lane->open->len; depth++) {
            entry.named = trace_name(trace, g_array_index(lane->open, uint32_t, depth));
            entry.name = entry.named->text;
            g_array_append_val(list, entry);
        }
        if (lane->is.kind == LANE_QUEUE)
            add_unfinished_work(list, trace, lane);
    }
    return list;
}
