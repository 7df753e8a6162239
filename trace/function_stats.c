#include <math.h>
#include <string.h>

#include "trace/cpu_stats.h"
#include "trace/flame.h"

struct function_sums {
    uint32_t process;
    uint32_t function;
    const struct use *last; /* that counted, so that recursion counts once */
    const struct line *line;
    double line_time;
    struct function_row row;
};

/* Self time by source line, to find each function's hottest. */
struct line_sums {
    uint32_t function; /* among the sums */
    uint32_t file;
    uint32_t number;
    float time;
};

static void add_stack(const struct trace *trace, struct interned *functions, struct interned *lines,
                      const struct use *use, uint32_t process)
{
    struct climb climb = {.node = use->subject};
    bool innermost = true;
    for (const struct line *line; (line = stacks_climb(&trace->stacks, &climb));
         innermost = false) {
        uint32_t index =
            interned_add(functions, &(struct function_sums){process, line->function, .line = line});
        struct function_sums *sums = &g_array_index(functions->items, struct function_sums, index);
        if (sums->last == use)
            continue;
        sums->last = use;
        sums->row.total += use->count;
        sums->row.total_time += use->time;
        sums->row.self += innermost ? use->count : 0;
        sums->row.self_time += innermost ? use->time : 0;
        index = interned_add(lines, &(struct line_sums){index, line->file, line->number, 0});
        double time = g_array_index(lines->items, struct line_sums, index).time += (float)use->time;
        if (time > sums->line_time) {
            sums->line = line;
            sums->line_time = time;
        }
    }
}

static int compare_functions(const void *left, const void *right)
{
    const struct function_row *a = left;
    const struct function_row *b = right;
    return a->self_time != b->self_time ? falling(a->self_time, b->self_time)
                                        : falling(a->total_time, b->total_time);
}

static void add_functions(struct stats *stats, const struct trace *trace,
                          const struct interned *uses, bool by_process)
{
    struct interned functions = INTERNED(struct function_sums, last);
    struct interned lines = INTERNED(struct line_sums, time);
    g_autofree double *totals = g_new0(double, trace->processes->len + 1);
    EACH_ITEM(uses->items, struct use, use) {
        if (!flame_takes(trace, use, (struct flame_choice){.process = NONE, .thread = NONE}))
            continue;
        uint32_t process = by_process ? trace_thread(trace, use->thread)->process : 0;
        add_stack(trace, &functions, &lines, use, process);
        totals[process] += use->time;
    }
    EACH_ITEM(functions.items, struct function_sums, sums) {
        struct function_row *row = &sums->row;
        row->process = by_process ? trace_process(trace, sums->process) : NULL;
        row->name = trace_name(trace, sums->function);
        row->text = row->name->text;
        row->file = row->name->places;
        row->place = stats_keep(stats, stacks_place(trace, sums->line));
        row->where = basename(*row->place ? row->place : row->file);
        row->self_share = row->self_time / totals[sums->process];
        row->total_share = row->total_time / totals[sums->process];
        row->partial = stacks_is_mark(trace, sums->function);
        g_array_append_vals(stats->functions, row, 1);
    }
    g_array_sort(stats->functions, compare_functions);
    interned_clear(&functions);
    interned_clear(&lines);
}

struct thread_sums {
    uint32_t thread;
    uint32_t padding;
    double time[USE_HOLD];
    double count[USE_HOLD];
    const struct use *longest_wait;
};

static const char *describe_wait(struct stats *stats, const struct trace *trace,
                                 const struct use *wait)
{
    if (!wait)
        return NULL;
    uint32_t callee;
    g_autofree char *function =
        name_brief(trace_name(trace, stacks_blame(trace, wait->subject, &callee)->function));
    g_autofree char *inside = callee == NONE ? NULL : name_brief(trace_name(trace, callee));
    return stats_keep(stats, g_strjoin(" > ", function, inside, NULL));
}

static int compare_threads(const void *left, const void *right)
{
    return falling(((const struct thread_row *)left)->running,
                   ((const struct thread_row *)right)->running);
}

static void add_threads(struct stats *stats, const struct trace *trace, const struct interned *uses)
{
    struct interned threads = INTERNED(struct thread_sums, time);
    EACH_ITEM(uses->items, struct use, use) {
        if (use->kind >= USE_HOLD)
            continue;
        uint32_t index = interned_add(&threads, &(struct thread_sums){.thread = use->thread});
        struct thread_sums *sums = &g_array_index(threads.items, struct thread_sums, index);
        sums->time[use->kind] += use->time;
        sums->count[use->kind] += use->count;
        if (use->kind == USE_BLOCKED &&
            (!sums->longest_wait || use->time > sums->longest_wait->time))
            sums->longest_wait = use;
    }
    EACH_ITEM(threads.items, struct thread_sums, sums) {
        const struct thread *thread = trace_thread(trace, sums->thread);
        double watched =
            fmax(sums->time[USE_ALIVE], sums->time[USE_ON_CPU] + sums->time[USE_READY]);
        if (!watched || !trace_shows_process(trace, thread->process))
            continue;
        struct thread_row row = {
            .process = trace_process(trace, thread->process),
            .index = sums->thread,
            .name = stats_keep(stats, g_strdup(thread->name)),
            .tid = thread->tid == TID_VARIOUS ? NAN : (double)thread->tid,
            .watched = watched,
            .running = sums->time[USE_ON_CPU],
            .running_share = sums->time[USE_ON_CPU] / watched,
            .ready_share = sums->time[USE_READY] / watched,
            .waiting_share = 1 - (sums->time[USE_ON_CPU] + sums->time[USE_READY]) / watched,
            .switch_rate = sums->count[USE_ALIVE] * SECOND / watched,
            .samples = sums->count[USE_RUNNING],
            .sample_rate = sums->time[USE_ON_CPU] > LOOK_INTERVAL
                               ? sums->count[USE_RUNNING] * SECOND / sums->time[USE_ON_CPU]
                               : NAN,
            .waiting_in = describe_wait(stats, trace, sums->longest_wait)};
        g_array_append_val(stats->threads, row);
        stats->sampled.count += row.samples;
        stats->sampled.running += row.running;
    }
    g_array_sort(stats->threads, compare_threads);
    interned_clear(&threads);
}

void function_stats_add(struct stats *stats, const struct trace *trace, const struct interned *uses,
                        bool by_process)
{
    add_functions(stats, trace, uses, by_process);
    add_threads(stats, trace, uses);
}
