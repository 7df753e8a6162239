#include "trace/timeline.h"

#include <math.h>
#include <string.h>

#include "trace/tables.h"

#define END_SEARCH_STEPS 64

void picture_take(struct picture *picture, struct trace *trace, int64_t from, int64_t to, int width)
{
    double cell_time = (double)MAX(to - from, 1) / MAX(width, 1);
    *picture = (struct picture){.from = from,
                                .cell_time = cell_time,
                                .width = width,
                                .sketch = sketch_new((int64_t)cell_time)};
    picture->exact = history_draw(trace->history, from, to, picture->sketch);
}

void picture_free(struct picture *picture)
{
    g_clear_pointer(&picture->sketch, sketch_free);
}

static void paint_stroke(const struct picture *picture, const struct stroke *stroke,
                         struct cell *cells)
{
    double start = (double)(stroke->start - picture->from) / picture->cell_time;
    double end = (double)(stroke->end - picture->from) / picture->cell_time;
    bool single = !(stroke->flags & (STROKE_MANY | STROKE_POINTS)) && end - start >= 1;
    /* A long call takes the cells whose middles it covers. */
    int first = (int)CLAMP(floor(start + (single ? 0.5 : 0)), -1, picture->width);
    int last = (int)CLAMP(single ? floor(end - 0.5) : floor(end), -1, picture->width - 1);
    double busy =
        stroke->flags & STROKE_UNTIMED ? end - start : (double)stroke->busy / picture->cell_time;
    for (int x = MAX(first, 0); x <= last; x++) {
        struct cell *cell = &cells[x];
        if (stroke->flags & STROKE_POINTS) {
            cell->name = stroke->name;
            cell->low = fmin(cell->low, stroke->low);
            cell->high = fmax(cell->high, stroke->high);
        } else if (single) {
            *cell = (struct cell){.name = stroke->name,
                                  .single = true,
                                  .first = x == first,
                                  .untimed = stroke->flags & STROKE_UNTIMED,
                                  .estimated = stroke->flags & STROKE_ESTIMATED,
                                  .open = stroke->flags & STROKE_OPEN,
                                  .busy = 1,
                                  .length = stroke->end - stroke->start};
        } else if (!cell->single) {
            double share = end > start ? (fmin(end, x + 1) - fmax(start, x)) / (end - start) : 1;
            cell->estimated |= stroke->flags & STROKE_ESTIMATED;
            cell->busy = (float)fmin(cell->busy + busy * share, 1);
            if (cell->name == NO_NAME || stroke->longest > (uint64_t)cell->length) {
                cell->name = stroke->name;
                cell->length = (int64_t)MIN(stroke->longest, TIME_LIMIT);
            }
        }
    }
}

void picture_row(const struct picture *picture, uint32_t lane, uint32_t depth, struct cell *cells)
{
    for (int x = 0; x < picture->width; x++)
        cells[x] = (struct cell){.name = NO_NAME, .low = NAN, .high = NAN};
    const GArray *row = sketch_row(picture->sketch, lane, depth);
    for (uint32_t i = 0; row && i < row->len; i++)
        paint_stroke(picture, &g_array_index(row, struct stroke, i), cells);
}

struct search {
    const struct call_query *query;
    struct history_scan scan;
    GByteArray *matches; /* by name */
    struct call *call;
    bool found;
};

static bool same_call(const struct span *a, const struct span *b)
{
    return a->lane == b->lane && a->depth == b->depth && a->start == b->start && a->name == b->name;
}

static void describe_item(struct call *call, const struct walk *walk, const struct record *item)
{
    bool whole = item->kind == RECORD_GPU_ITEM;
    call->tid = whole ? item->field[GPU_THREAD] : 0;
    call->ticket = item->field[GPU_TICKET];
    call->wait = item->field[GPU_WAIT];
    call->bytes = item->field[GPU_BYTES];
    call->flags = item->field[GPU_FLAGS];
    call->shape = whole ? item_shape(item) : (struct shape){0};
    call->origin_depth = (uint32_t)origin_depth(item);
    call->origin =
        call->origin_depth ? walk_origin(walk, item, call->origin_depth - 1)->name : NO_NAME;
}

static void consider(void *context, const struct walk *walk, const struct span *span)
{
    struct search *search = context;
    const struct call_query *query = search->query;
    if (query->lane == NONE ? span->lane == NONE || !search->matches->data[span->name]
                            : span->lane != query->lane || span->depth != query->depth)
        return;
    if (query->backwards ? span->start > query->time : span->start < query->time)
        return;
    const struct span *best = &search->call->span;
    if (search->found && !(same_call(span, best) && span->end >= best->end) &&
        (query->backwards ? span->start <= best->start : span->start >= best->start))
        return;
    *search->call = (struct call){.span = *span,
                                  .tid = span->kind == SITE_ZONE && !walk->record ? walk->tid : 0};
    if (span->kind == SITE_GPU)
        describe_item(search->call, walk, walk->record);
    search->found = true;
    if (query->backwards)
        search->scan.from = MIN(span->end, query->time);
    else
        search->scan.to = span->start;
}

/* A long call ends many chapters on. Any sketch that is fine enough holds it whole. */
static void find_end(struct trace *trace, struct span *span)
{
    for (int64_t range = trace->is.end - span->start; !span->ended && range > 0;
         range /= END_SEARCH_STEPS / 2) {
        struct sketch *sketch = sketch_new(range / END_SEARCH_STEPS);
        history_draw(trace->history, span->start, span->start + range, sketch);
        const GArray *row = sketch_row(sketch, span->lane, span->depth);
        for (uint32_t i = 0; row && i < row->len; i++) {
            const struct stroke *stroke = &g_array_index(row, struct stroke, i);
            if (stroke->start == span->start && !(stroke->flags & STROKE_MANY)) {
                span->end = MAX(span->end, stroke->end);
                span->ended = !(stroke->flags & STROKE_OPEN);
                range = 0;
            }
        }
        sketch_free(sketch);
    }
}

static void ignore_span(void *context, const struct walk *walk, const struct span *span)
{
    (void)context;
    (void)walk;
    (void)span;
}

static void collect_note(void *context, struct walk *walk, const struct record *record,
                         int64_t time)
{
    (void)time;
    struct call *call = context;
    if ((record->kind != RECORD_ZONE_TEXT && record->kind != RECORD_ZONE_VALUE) ||
        walk->lane != call->span.lane || walk->depth != call->span.depth + 1 ||
        walk->stack[walk->depth - 1].start != call->span.start)
        return;
    g_autofree char *note =
        record->kind == RECORD_ZONE_TEXT
            ? record_text(record)
            : g_strdup_printf("%.15g", double_from_bits(record->field[ZONE_VALUE_BITS]));
    if (strstr(call->notes, note))
        return;
    if (*call->notes)
        g_strlcat(call->notes, ", ", sizeof call->notes);
    g_strlcat(call->notes, note, sizeof call->notes);
}

/* Notes are looked for near the call's two ends, so that a call of an hour costs no more. */
static void find_notes(struct trace *trace, struct call *call)
{
    const int64_t reach = 20 * MILLISECOND;
    const struct span *span = &call->span;
    struct filter filter = {0};
    filter_add_lane(&filter, span->lane);
    struct history_scan scan = {.from = span->start,
                                .to = MIN(span->end, span->start + reach),
                                .any_of = &filter,
                                .handlers = {.span = ignore_span, .record = collect_note},
                                .context = call};
    history_scan(trace->history, &scan);
    scan.from = MAX(scan.to, span->end - reach);
    scan.to = span->end;
    if (scan.from < scan.to)
        history_scan(trace->history, &scan);
}

bool timeline_find(struct trace *trace, const struct call_query *query, struct call *call)
{
    struct filter filter = {0};
    g_autoptr(GByteArray) matches = g_byte_array_new();
    if (query->lane != NONE)
        filter_add_lane(&filter, query->lane);
    for (uint32_t name = 0; query->lane == NONE && name < trace->names->len; name++) {
        guint8 match = query->text ? strcasestr(trace_name(trace, name)->text, query->text) != NULL
                                   : name == query->name;
        g_byte_array_append(matches, &match, 1);
        if (match)
            filter_add_name(&filter, name);
    }
    struct search search = {.query = query, .matches = matches, .call = call};
    search.scan = (struct history_scan){.from = query->backwards ? INT64_MIN : query->time,
                                        .to = query->backwards ? query->time : INT64_MAX,
                                        .backwards = query->backwards,
                                        .any_of = &filter,
                                        .handlers = {.span = consider},
                                        .context = &search};
    history_scan(trace->history, &search.scan);
    if (search.found && call->span.kind == SITE_ZONE) {
        find_end(trace, &call->span);
        find_notes(trace, call);
    }
    return search.found;
}
