#include "trace/walk.h"

#include "trace/tables.h"

struct walker {
    struct walk walk;
    const struct walk_handlers *handlers;
    void *context;
    int64_t shift;
    int64_t from; /* of the run */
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

uint32_t walk_queue(const struct walk *walk, const struct record *record)
{
    return tables_queue(walk->trace, walk->source->is.process,
                        find_site(walk, record->field[GPU_DEVICE])->name, record->field[GPU_QUEUE]);
}

static inline uint32_t *nesting(const struct walk *walk, uint32_t name)
{
    GArray *counts = walk->trace->nesting;
    if (name >= counts->len)
        g_array_set_size(counts, walk->trace->names->len);
    return &g_array_index(counts, uint32_t, name);
}

static inline void push(struct walk *walk, uint64_t id, uint32_t weight, int64_t start,
                        int64_t from, bool began)
{
    const struct site *site = find_site(walk, id);
    struct span *span = &walk->stack[walk->depth];
    const struct span *caller = walk->depth ? span - 1 : NULL;
    *span = (struct span){.kind = SITE_ZONE,
                          .series = site->series,
                          .name = site->name,
                          .lane = walk->lane,
                          .depth = walk->depth++,
                          .weight = weight,
                          .caller = caller ? caller->name : NO_NAME,
                          .caller_series = caller ? caller->series : NONE,
                          .began = began,
                          .recursive = (*nesting(walk, site->name))++ > 0,
                          .start = start,
                          .from = from};
}

static inline void pop(struct walker *walker, int64_t time, bool ended)
{
    struct walk *walk = &walker->walk;
    struct span *span = &walk->stack[--walk->depth];
    g_array_index(walk->trace->nesting, uint32_t, span->name)--;
    span->end = MAX(time, span->from);
    span->ended = ended;
    walker->handlers->span(walker->context, walk, span);
}

static void end_run(struct walker *walker, int64_t time)
{
    while (walker->walk.depth)
        pop(walker, time, false);
    walker->walk.lane = NONE;
}

/* Frames, points and GPU items come whole. */
static void emit_whole(struct walker *walker, const struct record *record, enum site_kind kind,
                       int64_t time)
{
    struct walk *walk = &walker->walk;
    const struct site *site = find_site(walk, record->field[0]);
    if (trace_name(walk->trace, site->name)->is.kind != kind && kind != SITE_GPU)
        return;
    struct span span = {.kind = kind,
                        .series = site->series,
                        .name = site->name,
                        .lane = trace_series(walk->trace, site->series)->is.lane,
                        .weight = 1,
                        .caller = NO_NAME,
                        .began = true,
                        .ended = true,
                        .start = time,
                        .end = time};
    if (kind == SITE_PLOT) {
        span.value = double_from_bits(record->field[PLOT_BITS]);
    } else if (kind == SITE_FRAME) {
        span.start -= (int64_t)MIN(record->field[FRAME_LENGTH], TIME_LIMIT);
    } else {
        uint32_t queue = walk_queue(walk, record);
        span.lane = queue == NONE ? NONE : trace_queue(walk->trace, queue)->is.lane;
        uint64_t start = record->field[GPU_SUBMITTED] + record->field[GPU_WAIT];
        span.start = walk_time(walk, start);
        span.end = MAX(span.start, walk_time(walk, start + record->field[GPU_LENGTH]));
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
        end_run(walker, walker->from);
        walk->lane = tables_thread_lane(walk->trace, walk->source, record);
        walk->tid = record->field[RUN_TID];
        walker->from = time;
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
             time, false);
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
    case RECORD_GPU_ITEM:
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
    walker.from = walker.shift = walk->source ? walk->source->is.shift : 0;

    for (enum decoded event; (event = decoder_next(decoder)) != DECODED_DONE;) {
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
            push(walk, decoder->site, decoder->weight, time, time, true);
    }
    end_run(&walker, walker.from);
    return decoder->error;
}
