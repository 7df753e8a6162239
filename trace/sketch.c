#include "trace/sketch.h"

#include <math.h>
#include <string.h>

static void free_strokes(void *strokes)
{
    if (strokes)
        g_array_unref(strokes);
}

static void free_rows(void *rows)
{
    if (rows)
        g_ptr_array_unref(rows);
}

struct sketch *sketch_new(int64_t resolution)
{
    struct sketch *sketch = g_new0(struct sketch, 1);
    sketch->resolution = resolution;
    sketch->lanes = g_ptr_array_new_with_free_func(free_rows);
    return sketch;
}

void sketch_free(struct sketch *sketch)
{
    if (sketch)
        g_ptr_array_unref(sketch->lanes);
    g_free(sketch);
}

static inline GArray *find_row(const struct sketch *sketch, uint32_t lane, uint32_t depth)
{
    const GPtrArray *rows = lane < sketch->lanes->len ? sketch->lanes->pdata[lane] : NULL;
    return rows && depth < rows->len ? rows->pdata[depth] : NULL;
}

const GArray *sketch_row(const struct sketch *sketch, uint32_t lane, uint32_t depth)
{
    return find_row(sketch, lane, depth);
}

uint32_t sketch_depth(const struct sketch *sketch, uint32_t lane)
{
    const GPtrArray *rows = lane < sketch->lanes->len ? sketch->lanes->pdata[lane] : NULL;
    return rows ? rows->len : 0;
}

static GArray *add_row(struct sketch *sketch, uint32_t lane, uint32_t depth)
{
    g_ptr_array_set_size(sketch->lanes, (int)MAX(sketch->lanes->len, lane + 1));
    if (!sketch->lanes->pdata[lane])
        sketch->lanes->pdata[lane] = g_ptr_array_new_with_free_func(free_strokes);
    GPtrArray *rows = sketch->lanes->pdata[lane];
    g_ptr_array_set_size(rows, (int)MAX(rows->len, depth + 1));
    sketch->rows++;
    return rows->pdata[depth] = g_array_new(false, false, sizeof(struct stroke));
}

static inline bool continues(const struct stroke *last, const struct stroke *stroke)
{
    if (!(last->flags & STROKE_OPEN) || stroke->flags & STROKE_MANY || last->name != stroke->name)
        return false;
    return last->start == stroke->start ||
           (last->flags & stroke->flags & STROKE_UNTIMED && last->end == stroke->start);
}

static inline __attribute__((always_inline)) bool gather(int64_t resolution, struct stroke *last,
                                                         const struct stroke *stroke)
{
    if ((last->flags | stroke->flags) & STROKE_OPEN || stroke->start < last->start ||
        MAX(stroke->end, last->end) - last->start > resolution)
        return false;
    last->end = MAX(last->end, stroke->end);
    last->flags =
        STROKE_MANY | ((last->flags | stroke->flags) & (STROKE_POINTS | STROKE_ESTIMATED));
    if (last->flags & STROKE_POINTS) {
        last->low = MIN(last->low, stroke->low);
        last->high = MAX(last->high, stroke->high);
    } else {
        last->busy += stroke->busy;
        if (stroke->longest > last->longest) {
            last->name = stroke->name;
            last->longest = stroke->longest;
        }
    }
    return true;
}

static inline void add(struct sketch *sketch, uint32_t lane, uint32_t depth, struct stroke *stroke)
{
    GArray *row = find_row(sketch, lane, depth);
    if (!row)
        row = add_row(sketch, lane, depth);
    if (row->len && continues(&g_array_index(row, struct stroke, row->len - 1), stroke)) {
        stroke->start = g_array_index(row, struct stroke, row->len - 1).start;
        g_array_set_size(row, row->len - 1);
    }
    if (!row->len ||
        !gather(sketch->resolution, &g_array_index(row, struct stroke, row->len - 1), stroke))
        g_array_append_vals(row, stroke, 1);
}

static void sketch_add(struct sketch *sketch, struct stroke stroke)
{
    add(sketch, stroke.row / DEPTH_LIMIT, stroke.row % DEPTH_LIMIT, &stroke);
}

void sketch_add_span(struct sketch *sketch, const struct span *span)
{
    uint64_t length = (uint64_t)(span->end - span->start);
    struct stroke stroke = {.start = span->start,
                            .end = span->end,
                            .row = row_key(span->lane, span->depth),
                            .name = span->name,
                            .flags = (span->ended ? 0 : STROKE_OPEN) |
                                     (span->weight ? 0 : STROKE_UNTIMED) |
                                     (span->estimated ? STROKE_ESTIMATED : 0),
                            .busy = length * span->weight,
                            .longest = length};
    if (span->kind == SITE_PLOT) {
        stroke.flags = STROKE_POINTS;
        stroke.low = stroke.high = span->value;
        if (!isfinite(stroke.low))
            return;
    }
    add(sketch, span->lane, span->depth, &stroke);
}

static inline struct stroke call_stroke(uint32_t lane, const struct plain_call *call)
{
    uint64_t length = (uint64_t)(call->end - call->start);
    return (struct stroke){.start = call->start,
                           .end = call->end,
                           .row = row_key(lane, call->depth),
                           .name = call->name,
                           .busy = length,
                           .longest = length};
}

void sketch_add_calls(struct sketch *sketch, uint32_t lane, const struct plain_call *calls,
                      size_t count)
{
    /* Each row's last stroke, once it has been found. Most calls only join that. */
    struct stroke *last[DEPTH_LIMIT] = {0};
    int64_t resolution = sketch->resolution;
    for (const struct plain_call *call = calls; call < calls + count; call++) {
        struct stroke stroke = call_stroke(lane, call);
        if (last[call->depth] && gather(resolution, last[call->depth], &stroke))
            continue;
        sketch_add(sketch, call_stroke(lane, call));
        const GArray *row = find_row(sketch, lane, call->depth);
        last[call->depth] = &g_array_index(row, struct stroke, row->len - 1);
    }
}

typedef void stroke_visitor(void *context, const struct stroke *stroke);

static void each_stroke(const struct sketch *sketch, stroke_visitor *visit, void *context)
{
    for (uint32_t lane = 0; lane < sketch->lanes->len; lane++) {
        const GPtrArray *rows = sketch->lanes->pdata[lane];
        for (uint32_t depth = 0; rows && depth < rows->len; depth++) {
            const GArray *row = rows->pdata[depth];
            for (uint32_t i = 0; row && i < row->len; i++)
                visit(context, &g_array_index(row, struct stroke, i));
        }
    }
}

struct copy {
    struct sketch *sketch;
    int64_t from;
    int64_t to;
};

static void copy_stroke(void *context, const struct stroke *stroke)
{
    const struct copy *copy = context;
    if (stroke->end >= copy->from && stroke->start <= copy->to)
        sketch_add(copy->sketch, *stroke);
}

void sketch_add_sketch(struct sketch *sketch, const struct sketch *other, int64_t from, int64_t to)
{
    each_stroke(other, copy_stroke, &(struct copy){sketch, from, to});
}

/* Packed, a stroke is varints: its row, its name and flags, its start after the previous end, its
 * length, and its last two fields, each XORed with what it often equals. */
#define FLAG_BITS 5

struct packer {
    GByteArray *bytes;
    int64_t previous;
};

static void pack_stroke(void *context, const struct stroke *stroke)
{
    struct packer *packer = context;
    uint8_t bytes[6 * (size_t)VARINT_MAX];
    uint64_t gap = (uint64_t)(stroke->start - packer->previous);
    uint64_t length = (uint64_t)(stroke->end - stroke->start);
    uint8_t *at = varint_put(bytes, stroke->row);
    at = varint_put(at, (uint64_t)stroke->name << FLAG_BITS | stroke->flags);
    at = varint_put(at, gap << 1 ^ -(gap >> 63));
    at = varint_put(at, length);
    at = varint_put(at, stroke->busy ^ length);
    at = varint_put(at, stroke->longest ^ stroke->busy);
    g_byte_array_append(packer->bytes, bytes, (guint)(at - bytes));
    packer->previous = stroke->end;
}

GBytes *sketch_pack(const struct sketch *sketch)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    each_stroke(sketch, pack_stroke, &(struct packer){.bytes = bytes});
    return archive_pack(bytes->data, bytes->len);
}

void sketch_add_packed(struct sketch *sketch, const struct trace *trace, GBytes *packed,
                       int64_t from, int64_t to)
{
    g_autoptr(GBytes) unpacked = archive_unpack(packed);
    size_t size = 0;
    const uint8_t *bytes = unpacked ? g_bytes_get_data(unpacked, &size) : NULL;
    if (!bytes)
        return;
    struct cursor cursor = {.at = bytes, .end = bytes + size};
    for (int64_t previous = 0; cursor.at < cursor.end;) {
        uint64_t row = varint_get(&cursor);
        uint64_t name = varint_get(&cursor);
        uint64_t gap = varint_get(&cursor);
        uint64_t start = (uint64_t)previous + (gap >> 1 ^ -(gap & 1));
        uint64_t length = varint_get(&cursor);
        struct stroke stroke = {.start = (int64_t)start,
                                .end = (int64_t)(start + length),
                                .row = (uint32_t)row,
                                .name = (uint32_t)(name >> FLAG_BITS),
                                .flags = name % (1U << FLAG_BITS)};
        stroke.busy = varint_get(&cursor) ^ length;
        stroke.longest = varint_get(&cursor) ^ stroke.busy;
        if (cursor.overrun || row / DEPTH_LIMIT >= trace->lanes->len ||
            name >> FLAG_BITS >= trace->names->len || start + TIME_LIMIT > 2 * TIME_LIMIT ||
            length > TIME_LIMIT)
            return;
        previous = stroke.end;
        copy_stroke(&(struct copy){sketch, from, to}, &stroke);
    }
}
