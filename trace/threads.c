#include "trace/threads.h"

#include <string.h>

#include "trace/history.h"
#include "trace/tables.h"
#include "trace/walk.h"

#define THREAD_LIMIT 16384

uint32_t threads_find(struct trace *trace, uint32_t process, uint64_t tid, const char *name)
{
    if (!tid)
        return NONE;
    struct thread thread = {.process = process, .tid = (uint32_t)MIN(tid, TID_VARIOUS)};
    uint32_t index = interned_find(&trace->threads, &thread);
    if (index == NONE) {
        if (trace->threads.items->len >= THREAD_LIMIT)
            thread.tid = TID_VARIOUS;
        g_snprintf(thread.name, sizeof thread.name, thread.tid == TID_VARIOUS ? "(various)" : "%u",
                   thread.tid);
        index = interned_add(&trace->threads, &thread);
    }
    if (name && *name && trace_thread(trace, index)->tid != TID_VARIOUS)
        g_strlcpy(trace_thread(trace, index)->name, name, sizeof thread.name);
    return index;
}

void threads_archive(struct archive *archive, struct interned *threads, struct sizes *sizes)
{
    interned_archive(archive, threads);
    sizes->threads = threads->items->len;
    EACH_ITEM(threads->items, struct thread, thread)
        archive_require(archive, thread->process < sizes->processes &&
                                     memchr(thread->name, 0, sizeof thread->name));
}

static struct use read_sample(const struct walk *walk, const struct record *record)
{
    const uint64_t *field = record->field;
    return (struct use){.kind = field[SAMPLE_COUNT] ? USE_RUNNING : USE_BLOCKED,
                        .thread = threads_find(walk->trace, walk->source->is.process,
                                               MAX(field[SAMPLE_TID], 1), NULL),
                        .subject = stacks_node(walk->trace, walk->source, record),
                        .count = (double)field[SAMPLE_COUNT],
                        .time = (double)field[SAMPLE_LENGTH]};
}

/* The user's function, and the one of somebody else's Python that it was in. */
static uint32_t name_activity(struct trace *trace, uint32_t node)
{
    uint32_t callee;
    uint32_t function = stacks_blame(trace, node, &callee)->function;
    if (stacks_is_mark(trace, function))
        return NO_NAME;
    if (callee == NONE || !g_str_has_suffix(trace_name(trace, callee)->places, ".py"))
        return function;
    g_autofree char *both = g_strconcat(trace_name(trace, function)->text, " > ",
                                        trace_name(trace, callee)->text, NULL);
    return tables_name(trace, SITE_FUNCTION, both, "");
}

static void add_sample(const struct walk *walk, const struct record *record)
{
    struct trace *trace = walk->trace;
    struct process *process = trace_process(trace, walk->source->is.process);
    struct use use = read_sample(walk, record);
    int64_t time = walk_time(walk, record->field[SAMPLE_TIME]);
    uses_add(&trace->current->uses, use);
    process->is.sampled_time += use.kind == USE_RUNNING ? use.time : 0;
    process->is.recorded |= process->is.sampled_time >= WORTH_SHOWING;
    if (trace->history)
        history_add_moment(trace->history, NONE, time);
    uint32_t lane = trace->devices->len ? trace_thread_lane(trace, walk->source->is.process,
                                                            record->field[SAMPLE_TID])
                                        : NONE;
    if (lane != NONE && trace_lane(trace, lane)->doings.turns)
        doings_add_sighting(&trace_lane(trace, lane)->doings, time,
                            name_activity(trace, use.subject));
}

static void add_times(const struct walk *walk, const struct record *record)
{
    const uint64_t *field = record->field;
    struct interned *uses = &walk->trace->current->uses;
    g_autofree char *name = record_text(record);
    uint32_t thread =
        threads_find(walk->trace, walk->source->is.process, MAX(field[THREAD_TID], 1), name);
    uses_add(uses, (struct use){USE_ALIVE, thread, .count = (double)field[THREAD_SWITCHES],
                                .time = (double)field[THREAD_ELAPSED]});
    uses_add(uses, (struct use){USE_ON_CPU, thread, .time = (double)field[THREAD_RUNNING]});
    uses_add(uses, (struct use){USE_READY, thread, .time = (double)field[THREAD_READY]});
}

bool threads_add_record(const struct walk *walk, const struct record *record)
{
    struct process *process = trace_process(walk->trace, walk->source->is.process);
    if (record->kind == RECORD_CODE)
        stacks_add_code(walk->trace, walk->source, record);
    else if (record->kind == RECORD_SAMPLE)
        add_sample(walk, record);
    else if (record->kind == RECORD_THREAD)
        add_times(walk, record);
    else if (record->kind == RECORD_SAMPLER)
        memcpy(process->is.sampler, record->field, sizeof process->is.sampler);
    else
        return false;
    return true;
}

struct gathering {
    int64_t from;
    int64_t to;
    struct interned *uses;
};

/* A look at a blocked thread stands for the time before it, which may lie partly outside. */
static void gather(void *context, struct walk *walk, const struct record *record, int64_t unused)
{
    (void)unused;
    const struct gathering *gathering = context;
    if (record->kind != RECORD_SAMPLE || !walk->source)
        return;
    int64_t time = walk_time(walk, record->field[SAMPLE_TIME]);
    int64_t start = record->field[SAMPLE_COUNT]
                        ? time
                        : time - (int64_t)MIN(record->field[SAMPLE_LENGTH], TIME_LIMIT);
    if (time < gathering->from || start >= gathering->to)
        return;
    struct use use = read_sample(walk, record);
    use.time =
        use.count ? use.time : (double)(MIN(time, gathering->to) - MAX(start, gathering->from));
    uses_add(gathering->uses, use);
}

static void pass_over(void *context, const struct walk *walk, const struct span *span)
{
    (void)context;
    (void)walk;
    (void)span;
}

void threads_gather(struct trace *trace, int64_t from, int64_t to, struct interned *uses)
{
    struct filter samples = {0};
    filter_add_lane(&samples, NONE);
    history_scan(trace->history,
                 &(struct history_scan){.from = from,
                                        .to = to + SECOND / 2,
                                        .any_of = &samples,
                                        .handlers = {.span = pass_over, .record = gather},
                                        .context = &(struct gathering){from, to, uses}});
}
