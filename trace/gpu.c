#include "trace/gpu.h"

#include "trace/history.h"
#include "trace/tables.h"

#define NODE_LIMIT (1U << 24)
#define STUCK_AFTER (2 * SECOND)
#define NAMED_AT_MOST 4

static uint32_t node_count(uint64_t field)
{
    return (uint32_t)CLAMP(field, 1, NODE_LIMIT);
}

void gpu_add_item(const struct walk *walk, const struct span *span)
{
    struct trace *trace = walk->trace;
    if (span->lane == NONE)
        return;
    uint32_t index = trace_lane(trace, span->lane)->is.queue;
    struct queue *queue = trace_queue(trace, index);
    const uint64_t *field = walk->record->field;
    struct item item = {.ticket = field[GPU_TICKET],
                        .submitted = MIN(walk_time(walk, field[GPU_SUBMITTED]), span->start),
                        .start = span->start,
                        .end = span->end,
                        .nodes = node_count(field[GPU_NODES]),
                        .estimated = span->estimated};
    queue_item(queue, &item, tally_load(trace->current, index));
    if (!(field[GPU_FLAGS] & GPU_INFERRED))
        histogram_add(tally_waits(trace->current, index), (uint64_t)(item.start - item.submitted),
                      1);

    /* With the launch before it, as few kernels come only once in a step. */
    uint32_t symbol = (span->name + 1) * 2654435761U;
    struct job job = {.submitted = item.submitted,
                      .start = item.start,
                      .end = item.end,
                      .blocked = (int64_t)MIN(field[GPU_BLOCKED], TIME_LIMIT),
                      .tid = field[GPU_THREAD],
                      .topic = field[GPU_FLAGS] & GPU_COMMUNICATION ? TOPIC_COMMUNICATION
                               : field[GPU_BYTES] || field[GPU_FLAGS] & GPU_COPY ? TOPIC_COPY
                                                                                 : TOPIC_COMPUTE,
                      .estimated = span->estimated,
                      .name = span->name,
                      .blocked_in = field[GPU_BLOCKED_IN]
                                        ? walk_site(walk, field[GPU_BLOCKED_IN])->name
                                        : NO_NAME,
                      .symbol = (symbol + (queue->is.last_symbol >> 7)) | 1};
    queue->is.last_symbol = job.topic == TOPIC_COPY ? queue->is.last_symbol : symbol;
    g_array_append_val(trace_device(trace, queue->is.device)->jobs, job);
}

static void add_submission(const struct walk *walk, const struct record *record)
{
    uint32_t queue = walk_queue(walk, record);
    const uint64_t *field = record->field;
    if (walk->lane != NONE)
        doings_follow(&trace_lane(walk->trace, walk->lane)->doings);
    if (queue != NONE)
        queue_submit(
            trace_queue(walk->trace, queue),
            (struct ticket){
                .number = field[GPU_TICKET],
                .submitted = walk_time(walk, field[GPU_SUBMITTED]),
                .awaited = node_count(field[SUBMIT_NODES]),
                .series = field[GPU_SITE] ? walk_site(walk, field[GPU_SITE])->series : NONE,
                .lane = walk->lane,
                .zone = field[SUBMIT_ZONE] ? walk_site(walk, field[SUBMIT_ZONE])->name : NO_NAME});
}

static void add_done(const struct walk *walk, const struct record *record)
{
    const uint64_t *field = record->field;
    uint32_t device = walk_site(walk, field[DONE_DEVICE])->name;
    for (uint32_t index = 0; index < walk->trace->queues->len; index++) {
        struct queue *queue = trace_queue(walk->trace, index);
        if (queue->is.process == walk->source->is.process && queue->is.device_name == device &&
            (!field[DONE_QUEUE] || field[DONE_QUEUE] == queue->is.number))
            queue->is.done_before = MAX(queue->is.done_before, walk_time(walk, field[DONE_BEFORE]));
    }
}

static void add_stall(const struct walk *walk, const uint64_t *field)
{
    shares_add(&walk->trace->current->shares,
               (struct share){.topic = TOPIC_STALL,
                              .subject = walk_site(walk, field[STALL_SITE])->series,
                              .part = field[STALL_PLACE] ? walk_site(walk, field[STALL_PLACE])->name
                                                         : NONE,
                              .name = walk_site(walk, field[STALL_REASON])->name,
                              .value = (double)field[STALL_SAMPLES]});
}

/* A process's work is settled as far as that of every API in use is. */
static void add_settled(const struct walk *walk, struct process *process, const uint64_t *field)
{
    if (field[SETTLED_API] >= GPU_API_LIMIT)
        return;
    process->is.settled_by[field[SETTLED_API]] =
        field[SETTLED_BEFORE] ? walk_time(walk, field[SETTLED_BEFORE]) : 0;
    int64_t settled = INT64_MAX;
    for (int api = 0; api < GPU_API_LIMIT; api++)
        settled = process->is.settled_by[api] ? MIN(settled, process->is.settled_by[api]) : settled;
    process->is.settled = settled == INT64_MAX ? process->is.settled : settled;
}

/* So that it can be found by when it was submitted, even if it was not timed. */
static void keep_action(const struct walk *walk, const struct record *record)
{
    uint32_t queue = walk->trace->history ? walk_queue(walk, record) : NONE;
    if (queue != NONE)
        history_add_moment(walk->trace->history, trace_queue(walk->trace, queue)->is.lane,
                           walk_time(walk, record->field[GPU_SUBMITTED]));
}

void gpu_add_record(const struct walk *walk, const struct record *record)
{
    struct process *process = trace_process(walk->trace, walk->source->is.process);
    if (record->kind == RECORD_GPU_SUBMIT) {
        add_submission(walk, record);
    } else if (record->kind == RECORD_GPU_SETTLED) {
        add_settled(walk, process, record->field);
    } else if (record->kind == RECORD_GPU_ACTION) {
        keep_action(walk, record);
    } else if (record->kind == RECORD_GPU_DONE) {
        add_done(walk, record);
    } else if (record->kind == RECORD_GPU_STALL) {
        add_stall(walk, record->field);
    } else if (record->kind == RECORD_GPU_FAULT && process->is.fault == FAULT_NONE) {
        g_free(process->fault);
        process->fault = record_text(record);
        process->is.fault = FAULT_NEW;
    }
}

static void append_ticket(GString *text, const struct trace *trace, const struct ticket *ticket,
                          uint32_t count)
{
    g_autofree char *name =
        ticket->series == NONE
            ? g_strdup("work")
            : name_brief(trace_name(trace, trace_series(trace, ticket->series)->is.name));
    g_string_append_printf(text, count > 1 ? "%s (%u times)" : "%s", name, count);
    if (ticket->lane != NONE)
        g_string_append_printf(text, ", launched by %s", trace_lane(trace, ticket->lane)->name);
    if (ticket->zone != NO_NAME)
        g_string_append_printf(text, " in %s", trace_name(trace, ticket->zone)->text);
}

/* Takes the first ticket and all that are like it off the list, and returns how many they were. */
static uint32_t take_alike(GArray *tickets)
{
    struct ticket *all = (struct ticket *)tickets->data;
    struct ticket first = *all;
    uint32_t before = tickets->len;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < before; i++)
        if (all[i].series != first.series || all[i].zone != first.zone || all[i].lane != first.lane)
            all[kept++] = all[i];
    return before - g_array_set_size(tickets, kept)->len;
}

/* Returns whether the queue had any unfinished work to name. */
static bool log_unfinished(struct trace *trace, const struct queue *queue, int64_t now,
                           const char *event)
{
    g_autoptr(GArray) tickets = queue_tickets(queue, false);
    if (!tickets->len)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s; unfinished on %s: ", event, trace_lane(trace, queue->is.lane)->name);
    for (int named = 0; tickets->len && named < NAMED_AT_MOST; named++) {
        struct ticket first = g_array_index(tickets, struct ticket, 0);
        g_string_append(text, named ? "; then " : "");
        append_ticket(text, trace, &first, take_alike(tickets));
    }
    if (tickets->len)
        g_string_append_printf(text, "; and %u more", tickets->len);
    trace_alert(trace, trace_process(trace, queue->is.process), now, text->str);
    return true;
}

/* Work that a wait showed to have finished ran, although the process died before reporting it. */
static void count_unreported(struct trace *trace, struct queue *queue)
{
    g_autoptr(GArray) tickets = queue_tickets(queue, true);
    for (uint32_t i = 0; i < tickets->len; i++) {
        const struct ticket *ticket = &g_array_index(tickets, struct ticket, i);
        if (ticket->series != NONE)
            tally_figures(trace->current, ticket->series)->sums.calls++;
        g_hash_table_remove(queue->tickets, &ticket->number);
    }
}

/* With tracing off, nothing is known of the GPU's time. */
static bool switched_off(const struct process *process)
{
    return process_gpu_status(process, STATUS_GPU_STATE) == GPU_STATE_OFF;
}

static void advance_queues(struct trace *trace, uint32_t index, int64_t now, bool final)
{
    struct process *process = trace_process(trace, index);
    g_autofree char *fault =
        process->is.fault == FAULT_NEW ? g_strconcat("GPU fault: ", process->fault, NULL) : NULL;
    bool named = false;
    for (uint32_t number = 0; number < trace->queues->len; number++) {
        struct queue *queue = trace_queue(trace, number);
        if (queue->is.process != index)
            continue;
        queue->is.failed = process->is.fault != FAULT_NONE;
        if (switched_off(process) && !final)
            queue_skip(queue, now);
        queue_advance(queue, now, process->is.settled, tally_load(trace->current, number));
        int64_t standstill = queue_standstill(queue);
        if (fault) {
            named |= log_unfinished(trace, queue, now, fault);
        } else if (standstill < now - STUCK_AFTER && standstill != queue->is.told_stuck &&
                   process->is.running) {
            queue->is.told_stuck = standstill;
            log_unfinished(trace, queue, now, "no GPU work has been seen to finish for 2 s");
        }
        if (final) {
            queue_finish(queue, now, tally_load(trace->current, number));
            if (!process->is.running && !process->is.cut_off)
                count_unreported(trace, queue);
        }
    }
    if (fault && !named)
        trace_alert(trace, process, now, fault);
    if (fault)
        process->is.fault = FAULT_TOLD;
}

void gpu_advance(struct trace *trace, uint32_t index, int64_t now, bool final)
{
    struct process *process = trace_process(trace, index);
    bool followed = !switched_off(process) && !process->is.fault;
    int64_t needed = INT64_MAX;
    for (uint32_t number = 0; number < trace->devices->len; number++) {
        struct device *device = trace_device(trace, number);
        if (device->is.process != index)
            continue;
        device_advance(trace, number, MIN(process->is.settled, now), final || !followed);
        device->is.time = followed ? device->is.time : 0;
        needed = MIN(needed, followed ? device->is.time : now);
    }
    if (switched_off(process) && !final)
        steps_interrupt(&process->steps);
    advance_queues(trace, index, now, final);
    for (uint32_t lane = 0; needed != INT64_MAX && lane < trace->lanes->len; lane++)
        if (trace_lane(trace, lane)->is.process == index)
            doings_forget(&trace_lane(trace, lane)->doings, needed);
}
