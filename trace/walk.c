#include "trace/walk.h"

#include <string.h>

#include "trace/tables.h"

#define CALLS_AT_ONCE 512

struct walker {
    struct walk walk;
    const struct walk_handlers *handlers;
    void *context;
    int64_t shift;
    size_t call_count;
    struct plain_call calls[CALLS_AT_ONCE];
};

int64_t walk_time(const struct walk *walk, uint64_t field)
{
    return (int64_t)MIN(field, TIME_LIMIT) + (walk->source ? walk->source->is.shift : 0);
}

/* A site whose name was lost is "(other)". */
static inline const struct site *find_site(const struct walk *walk, uint64_t id)
{
    const GArray *sites = walk->source->sites;
    const struct site *first = (const struct site *)sites->data;
    return id < sites->len && first[id].series != NONE ? &first[id] : &first[SITE_OTHER];
}

const struct site *walk_site(const struct walk *walk, uint64_t id)
{
    return find_site(walk, id);
}

const struct site *walk_counter(const struct walk *walk, const struct record *action, size_t index,
                                uint64_t *value)
{
    uint64_t pair[2];
    memcpy(pair, action->text + index * sizeof pair, sizeof pair);
    *value = pair[1];
    return find_site(walk, pair[0]);
}

struct shape item_shape(const struct record *item)
{
    const uint64_t *field = item->field;
    return (struct shape){field[GPU_GRID], field[GPU_BLOCK], field[GPU_REGISTERS],
                          field[GPU_SHARED], field[GPU_OCCUPANCY]};
}

uint32_t walk_queue(const struct walk *walk, const struct record *record)
{
    return tables_queue(walk->trace, walk->source->is.process,
                        find_site(walk, record->field[GPU_DEVICE])->name, record->field[GPU_QUEUE]);
}

static uint32_t *nesting(const struct walk *walk)
{
    GArray *counts = walk->trace->nesting;
    if (counts->len < walk->trace->names->len)
        g_array_set_size(counts, walk->trace->names->len);
    return (uint32_t *)counts->data;
}

static inline struct level enter(const struct site *site, uint32_t *open_calls, uint32_t weight,
                                 int64_t start, bool began)
{
    bool recursive = open_calls[site->name]++ > 0;
    return (struct level){.start = start,
                          .series = site->series,
                          .name = site->name,
                          .weight = weight,
                          .plain = began && weight == 1 && !recursive,
                          .began = began,
                          .recursive = recursive};
}

static void push(struct walk *walk, uint64_t id, uint32_t weight, int64_t start, bool began,
                 bool parent)
{
    struct level *level = &walk->stack[walk->depth];
    if (began && walk->depth && level[-1].childless) {
        level[-1].childless = false;
        level[-1].certain = MIN(level[-1].certain, start);
    }
    *level = enter(find_site(walk, id), nesting(walk), weight, start, began);
    level->childless = weight > 1 && !parent;
    level->certain = parent ? start : start + LOOK_INTERVAL;
    walk->depth++;
}

static void flush_calls(struct walker *walker)
{
    if (walker->call_count)
        walker->handlers->calls(walker->context, &walker->walk, walker->calls, walker->call_count);
    walker->call_count = 0;
}

static void pop(struct walker *walker, int64_t time, bool ended)
{
    struct walk *walk = &walker->walk;
    const struct level *level = &walk->stack[--walk->depth];
    nesting(walk)[level->name]--;
    int64_t from = level->began ? level->start : walk->from;
    flush_calls(walker);
    walker->handlers->span(walker->context, walk,
                           &(struct span){.kind = SITE_ZONE,
                                          .series = level->series,
                                          .name = level->name,
                                          .lane = walk->lane,
                                          .depth = walk->depth,
                                          .weight = level->weight,
                                          .caller_series = walk->depth ? level[-1].series : NONE,
                                          .began = level->began,
                                          .ended = ended,
                                          .recursive = level->recursive,
                                          .start = level->start,
                                          .certain = level->certain,
                                          .from = from,
                                          .end = MAX(time, from)});
}

/* Reads plain calls with all state in registers, then returns the first event that is not part of
 * one. */
static __attribute__((noinline)) enum decoded read_plain_calls(struct walker *walker,
                                                               struct decoder *decoder)
{
    struct walk *walk = &walker->walk;
    const struct site *sites = (const struct site *)walk->source->sites->data;
    uint64_t site_count = walk->source->sites->len;
    uint32_t *open_calls = nesting(walk);
    struct zone_cursor zones = decoder->zones;
    struct plain_call *call = walker->calls + walker->call_count;
    uint32_t depth = walk->depth;
    uint64_t op = 0;
    bool read;
    zones.from += walker->shift;
    while ((read = zone_cursor_next(&zones, &op))) {
        if (op == OP_END) {
            if (!depth || !walk->stack[depth - 1].plain)
                break;
            const struct level *level = &walk->stack[--depth];
            open_calls[level->name]--;
            *call++ =
                (struct plain_call){level->start, zone_cursor_time(&zones),        level->series,
                                    level->name,  depth ? level[-1].series : NONE, depth};
            if (call == walker->calls + CALLS_AT_ONCE) {
                walker->call_count = CALLS_AT_ONCE;
                flush_calls(walker);
                call = walker->calls;
            }
        } else if (op - OP_SITE < site_count && sites[op - OP_SITE].series != NONE &&
                   depth < DEPTH_LIMIT) {
            walk->stack[depth++] =
                enter(&sites[op - OP_SITE], open_calls, 1, zone_cursor_time(&zones), true);
        } else {
            break;
        }
    }
    zones.from -= walker->shift;
    decoder->zones = zones;
    walker->call_count = (size_t)(call - walker->calls);
    walk->depth = depth;
    return decoder_resume(decoder, read, op);
}

static void end_run(struct walker *walker, int64_t time)
{
    flush_calls(walker);
    while (walker->walk.depth)
        pop(walker, time, false);
    walker->walk.lane = NONE;
}

/* Frames, points, ranges, GPU items and their parts come whole. */
static void emit_whole(struct walker *walker, const struct record *record, enum site_kind kind,
                       int64_t time)
{
    struct walk *walk = &walker->walk;
    const struct site *site = find_site(walk, record->field[0]);
    enum site_kind named = trace_name(walk->trace, site->name)->is.kind;
    if ((named == SITE_SPAN ? SITE_ZONE : named) != kind && kind != SITE_GPU)
        return;
    struct span span = {.kind = kind,
                        .series = site->series,
                        .name = site->name,
                        .lane = trace_series(walk->trace, site->series)->is.lane,
                        .weight = 1,
                        .caller_series = NONE,
                        .began = true,
                        .ended = true,
                        .start = time,
                        .end = time};
    if (kind == SITE_PLOT) {
        span.value = double_from_bits(record->field[PLOT_BITS]);
    } else if (kind == SITE_FRAME) {
        span.end = record->field[FRAME_END] ? walk_time(walk, record->field[FRAME_END]) : time;
        span.start = span.end - (int64_t)MIN(record->field[FRAME_LENGTH], TIME_LIMIT);
    } else if (kind == SITE_ZONE) {
        span.start -= (int64_t)MIN(record->field[RANGE_LENGTH], TIME_LIMIT);
        span.lane = tables_range_lane(walk->trace, walk->source->is.process,
                                      named == SITE_SPAN ? site->name : NO_NAME);
        span.depth = (uint32_t)MIN(record->field[RANGE_ROW], DEPTH_LIMIT - 1);
    } else {
        uint32_t queue = walk_queue(walk, record);
        span.estimated = record->field[GPU_FLAGS] & (GPU_SAMPLED | GPU_INFERRED);
        span.lane = queue == NONE ? NONE : trace_queue(walk->trace, queue)->is.lane;
        uint64_t start = record->field[GPU_SUBMITTED] + record->field[GPU_WAIT];
        span.start = walk_time(walk, start);
        span.end = MAX(span.start, walk_time(walk, start + record->field[GPU_LENGTH]));
    }
    if (record->kind == RECORD_GPU_ACTION) {
        span.depth = (uint32_t)MIN(record->field[ACTION_DEPTH], DEPTH_LIMIT - 1);
        span.caller_series = find_site(walk, record->field[ACTION_PARENT])->series;
        span.recursive = record->field[GPU_FLAGS] & ACTION_RECURSIVE;
    }
    span.from = span.start;
    walk->record = record;
    walker->handlers->span(walker->context, walk, &span);
    walk->record = NULL;
}

static void read_record(struct walker *walker, struct decoder *decoder)
{
    struct walk *walk = &walker->walk;
    const struct record *record = &decoder->record;
    int64_t time = decoder->time + walker->shift;
    if (record->kind == RECORD_RUN && walk->source) {
        end_run(walker, walk->from);
        walk->lane = tables_thread_lane(walk->trace, walk->source, record);
        walk->tid = record->field[RUN_TID];
        walk->from = time;
    }
    if (walker->handlers->record)
        walker->handlers->record(walker->context, walk, record, time);
    if (!walk->source)
        return;
    walker->shift = walk->source->is.shift;

    switch (record->kind) {
    case RECORD_OPEN:
        if (walk->depth == DEPTH_LIMIT) {
            decoder_fail(decoder, "its zones nest too deeply");
            break;
        }
        /* A start of 0 is unknown. */
        push(walk, record->field[OPEN_SITE], (uint32_t)record->field[OPEN_WEIGHT],
             record->field[OPEN_START] ? MIN(walk_time(walk, record->field[OPEN_START]), time)
                                       : time,
             false, record->field[OPEN_PARENT]);
        break;
    case RECORD_RUN_END:
        end_run(walker, time);
        break;
    case RECORD_FRAME:
        emit_whole(walker, record, SITE_FRAME, time);
        break;
    case RECORD_PLOT:
        emit_whole(walker, record, SITE_PLOT, time);
        break;
    case RECORD_RANGE:
        emit_whole(walker, record, SITE_ZONE, time);
        break;
    case RECORD_GPU_ITEM:
        emit_whole(walker, record, SITE_GPU, time);
        break;
    case RECORD_GPU_ACTION:
        if (record->field[GPU_SITE] && record->field[GPU_FLAGS] & ACTION_TIMED)
            emit_whole(walker, record, SITE_GPU, time);
        break;
    default:
        break;
    }
}

const char *walk_batch(struct trace *trace, const uint8_t *batch, size_t size,
                       const struct walk_handlers *handlers, void *context)
{
    struct decoder *decoder = trace->decoder;
    decoder_open(decoder, batch, size);
    if (decoder->error)
        return decoder->error;

    struct walker walker; /* too large to clear for every small batch */
    struct walk *walk = &walker.walk;
    walker.handlers = handlers;
    walker.context = context;
    walk->trace = trace;
    walk->header = &decoder->header;
    walk->source = tables_find_source(trace, decoder->header.source);
    walk->lane = NONE;
    walk->tid = walk->depth = 0;
    walk->record = NULL;
    walker.call_count = 0;
    walk->from = walker.shift = walk->source ? walk->source->is.shift : 0;

    for (;;) {
        bool plain = walk->source && handlers->calls &&
                     !(walk->depth && walk->stack[walk->depth - 1].childless);
        enum decoded event = plain ? read_plain_calls(&walker, decoder) : decoder_next(decoder);
        if (event == DECODED_DONE)
            break;
        int64_t time = decoder->time + walker.shift;
        if (event == DECODED_RECORD)
            read_record(&walker, decoder);
        else if (!walk->source)
            continue;
        else if (event == DECODED_END ? !walk->depth : walk->depth == DEPTH_LIMIT)
            decoder_fail(decoder, "its zones do not nest");
        else if (event == DECODED_END)
            pop(&walker, time, true);
        else
            push(walk, decoder->site, decoder->weight, time, true, false);
    }
    end_run(&walker, walk->from);
    return decoder->error;
}
