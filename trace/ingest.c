#include "trace/ingest.h"

#include <stdlib.h>
#include <string.h>

#include "trace/account.h"
#include "trace/gpu.h"
#include "trace/history.h"
#include "trace/tables.h"
#include "trace/walk.h"

#define SHIFT_LIMIT (INT64_C(1) << 60)

static inline void note_time(struct trace *trace, int64_t from, int64_t to)
{
    if (!trace->is.start || from < trace->is.start)
        trace->is.start = from;
    trace->is.end = MAX(trace->is.end, to);
}

/* What a thread does matters to the GPU's idle time, and its ranges may show the program's step. */
static inline void follow_zone(struct trace *trace, const struct span *span)
{
    doings_add_span(trace, span);
    if (span->began && trace_name(trace, span->name)->is.range)
        steps_add_range(trace, span);
}

static void on_span(void *context, const struct walk *walk, const struct span *span)
{
    struct trace *trace = context;
    if (span->kind == SITE_GPU && walk->record->kind == RECORD_GPU_ACTION) {
        account_action(trace, walk, span);
    } else if (span->kind == SITE_GPU) {
        note_time(trace, span->start, span->end);
        account_item(trace, walk, span);
        gpu_add_item(walk, span);
    } else {
        account_span(trace, span, walk->source->is.bias);
    }
    if (span->kind == SITE_FRAME)
        trace_process(trace, walk->source->is.process)->is.marks_frames = true;
    if (span->kind == SITE_ZONE && !walk->record && span->lane != NONE)
        follow_zone(trace, span);
    if (trace->history && span->lane != NONE)
        history_add_span(trace->history, span);
}

static void on_calls(void *context, const struct walk *walk, const struct plain_call *calls,
                     size_t count)
{
    struct trace *trace = context;
    account_calls(trace, calls, count);
    if (walk->lane == NONE)
        return;
    if (trace->history)
        history_add_calls(trace->history, walk, calls, count);
    if (!trace_lane(trace, walk->lane)->doings.turns && !trace->is.has_ranges)
        return;
    for (const struct plain_call *call = calls; call < calls + count; call++)
        follow_zone(trace, &(struct span){.name = call->name,
                                          .lane = walk->lane,
                                          .depth = call->depth,
                                          .weight = 1,
                                          .caller_series = call->caller_series,
                                          .began = true,
                                          .ended = true,
                                          .start = call->start,
                                          .from = call->start,
                                          .end = call->end});
}

static void set_running(struct trace *trace, struct source *source, bool running)
{
    if (source->is.ended == running)
        trace_process(trace, source->is.process)->is.running += running ? 1 : (uint32_t)-1;
    source->is.ended = !running;
}

static void describe_process(struct walk *walk, const struct record *record)
{
    struct trace *trace = walk->trace;
    struct source *source = walk->source;
    int64_t epoch = (int64_t)MIN(record->field[PROCESS_EPOCH], INT64_MAX / 2);
    if (!trace->is.epoch)
        trace->is.epoch = epoch;
    /* On one boot the clocks are the same, and only the readings of the wall clock differ. */
    if (!source->is.reported && llabs(epoch - trace->is.epoch) > SECOND)
        source->is.shift = CLAMP(epoch - trace->is.epoch, -SHIFT_LIMIT, SHIFT_LIMIT);
    source->is.bias = (double)record->field[PROCESS_BIAS] / 1000;
    source->is.reported = walk->header->time;
    set_running(trace, source, true);
    if (!(walk->header->flags & BATCH_BASELINE))
        return;
    for (uint32_t id = 0; id < source->sites->len; id++)
        g_array_index(source->sites, struct site, id).calls = 0;
    pools_forget_source(&trace->pools, source->is.id);
}

/* Takes a new value of a running total. Returns what is to be added to the figures. */
static uint64_t increase(const struct walk *walk, uint64_t *total, uint64_t value)
{
    uint64_t before = *total;
    *total = value;
    return walk->header->flags & BATCH_BASELINE || value < before ? 0 : value - before;
}

static void add_count(const struct walk *walk, const struct record *record)
{
    uint64_t id = record->field[COUNT_SITE];
    GArray *sites = walk->source->sites;
    struct site *site = id < sites->len ? &g_array_index(sites, struct site, id) : NULL;
    if (!site || site->series == NONE)
        return;
    uint64_t calls = increase(walk, &site->calls, record->field[COUNT_CALLS]);
    if (calls)
        tally_figures(walk->trace->current, site->series)->sums.calls += calls;
}

/* Brings on the figures that lag behind a process's events. */
static void advance(struct trace *trace, uint32_t process, int64_t now, bool final)
{
    gpu_advance(trace, process, now, final);
    steps_advance(trace, process, now, final);
}

static void add_status(const struct walk *walk, const struct record *record, int64_t time)
{
    struct trace *trace = walk->trace;
    struct source *source = walk->source;
    struct process *process = trace_process(trace, source->is.process);
    const uint64_t *field = record->field;
    double elapsed = (double)MAX(walk->header->time - source->is.reported, 0);
    source->is.reported = walk->header->time;
    /* A process's sources each report at a pace of their own. */
    int64_t covered = CLAMP(walk->header->time - process->is.reported, 0, (int64_t)elapsed);
    process->is.reported = MAX(process->is.reported, walk->header->time);
    health_merge(tally_health(trace->current, source->is.process),
                 &(struct health){.reports = 1,
                                  .covered = (double)covered,
                                  .stolen = elapsed * (double)field[STATUS_OVERHEAD] / 1e6,
                                  .fill = (double)field[STATUS_FILL] / 1e6,
                                  .lag = (double)field[STATUS_LAG],
                                  .lost = increase(walk, &source->is.lost, field[STATUS_LOST])});
    process->is.sampled_sites = field[STATUS_SAMPLED_SITES];
    process->is.sparsest = field[STATUS_SPARSEST];
    note_time(trace, time, time);
    if (field[STATUS_GPU_STATE])
        memcpy(process->is.gpu_status, field + STATUS_GPU_STATE, sizeof process->is.gpu_status);
    advance(trace, source->is.process, time, false);
    locks_advance(walk, time);

    g_autofree char *notice = record_text(record);
    if (*notice && strcmp(notice, process->notice) != 0) {
        trace_alert(trace, process, time, notice);
        g_free(process->notice);
        process->notice = g_steal_pointer(&notice);
    }
}

static void note_open_zones(const struct walk *walk)
{
    struct lane *lane = trace_lane(walk->trace, walk->lane);
    lane->is.tid = walk->tid;
    g_array_set_size(lane->open, walk->depth);
    for (uint32_t depth = 0; depth < walk->depth; depth++)
        g_array_index(lane->open, uint32_t, depth) = walk->stack[depth].name;
}

static void on_source_record(struct walk *walk, const struct record *record, int64_t time)
{
    struct trace *trace = walk->trace;
    struct process *process = trace_process(trace, walk->source->is.process);
    switch (record->kind) {
    case RECORD_PROCESS:
        describe_process(walk, record);
        break;
    case RECORD_SITE:
        tables_add_site(trace, walk->source, record);
        break;
    case RECORD_SETTINGS:
        settings_read(&process->is.settings, record->text, record->length);
        break;
    case RECORD_COUNT:
        add_count(walk, record);
        break;
    case RECORD_STATUS:
        add_status(walk, record, time);
        break;
    case RECORD_EXIT:
        set_running(trace, walk->source, false);
        advance(trace, walk->source->is.process, time, !process->is.running);
        break;
    case RECORD_RUN:
        process->is.recorded = true;
        note_time(trace, time, time);
        if (walk->lane != NONE)
            doings_begin_run(&trace_lane(trace, walk->lane)->doings, time);
        break;
    case RECORD_RUN_END:
        note_time(trace, time, time);
        if (walk->lane != NONE)
            note_open_zones(walk);
        break;
    case RECORD_ALERT: {
        g_autofree char *text = record_text(record);
        trace_alert(trace, process, time, text);
        break;
    }
    case RECORD_MESSAGE:
        trace_log(trace, walk->lane == NONE ? LOG_OUTPUT : LOG_MESSAGE, time, walk->lane,
                  record_text(record));
        if (trace->history)
            history_add_moment(trace->history, walk->lane, time);
        break;
    default:
        if (!threads_add_record(walk, record) && !locks_add_record(walk, record) &&
            !pools_add_record(walk, record, time))
            gpu_add_record(walk, record);
        break;
    }
}

static void on_record(void *context, struct walk *walk, const struct record *record, int64_t time)
{
    struct trace *trace = context;
    if (!walk->source && walk->header->source)
        walk->source = tables_source(trace, walk->header->source,
                                     record->kind == RECORD_PROCESS ? record : NULL);
    if (walk->source) {
        on_source_record(walk, record, time);
    } else if (record->kind == RECORD_LOSS) {
        trace->current->missed += record->field[LOSS_EVENTS];
    } else if (record->kind == RECORD_DEVICE || record->kind == RECORD_DEVICE_ERROR) {
        board_add_record(trace, record, time);
    } else if (record->kind == RECORD_SYMBOL) {
        stacks_add_symbol(trace, record);
    } else if (record->kind == RECORD_OUTCOME) {
        trace->is.has_outcome = true;
        trace->is.exit_code = (uint32_t)record->field[OUTCOME_CODE];
        trace->is.exit_signal = (uint32_t)record->field[OUTCOME_SIGNAL];
    }
}

const char *trace_ingest(struct trace *trace, const uint8_t *batch, size_t size, uint64_t place)
{
    static const struct walk_handlers handlers = {
        .span = on_span, .calls = on_calls, .record = on_record};
    struct batch_header header;
    const char *error = batch_peek(batch, size, &header);
    if (error)
        return error;
    const struct source *source = tables_find_source(trace, header.source);
    if (trace->history)
        history_begin_batch(trace->history, header.time + (source ? source->is.shift : 0));
    error = walk_batch(trace, batch, size, &handlers, trace);
    account_settle(trace);
    if (trace->history)
        history_end_batch(trace->history, batch, header.size, place);

    if ((source = tables_find_source(trace, header.source)))
        tally_health(trace->current, source->is.process)->events += header.events;
    else if (header.source)
        trace->current->missed += header.events;
    return error;
}

void trace_lose_sight(struct trace *trace, uint64_t id)
{
    struct source *source = tables_find_source(trace, id);
    if (!source || source->is.ended)
        return;
    trace_process(trace, source->is.process)->is.cut_off = true;
    set_running(trace, source, false);
}

void trace_finish(struct trace *trace)
{
    for (uint32_t index = 0; index < trace->processes->len; index++)
        if (trace_process(trace, index)->is.running || trace_process(trace, index)->is.cut_off)
            advance(trace, index, trace->is.end, true);
}
