/* Drawing and searching the history. */
#include "trace/history_tree.h"

static bool filters_meet(const struct filter *a, const struct filter *b)
{
    uint64_t common = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(a->bits); i++)
        common |= a->bits[i] & b->bits[i];
    return common;
}

/* Returns false if the chapter's batches are gone. */
static bool walk_chapter(struct history *history, const struct tree_node *chapter, int64_t from,
                         const struct walk_handlers *handlers, void *context)
{
    g_autoptr(GBytes) loaded = NULL;
    if (chapter->batches)
        loaded = g_bytes_new_static(chapter->batches->data, chapter->batches->len);
    else if (history->file.load_batches && chapter->is.first_place != PLACE_NONE)
        loaded = history->file.load_batches(history->file.context, chapter->is.first_place,
                                            chapter->is.last_place);
    if (!loaded)
        return false;
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(loaded, &size);
    struct batch_header header;
    for (size_t at = 0; at < size && !batch_peek(bytes + at, size - at, &header);
         at += header.size) {
        /* Only what is in memory is sure to be on the trace's own clock. */
        if (!chapter->batches || header.time + MILLISECOND >= from)
            walk_batch(history->trace, bytes + at, header.size, handlers, context);
    }
    return true;
}

struct drawing {
    int64_t from;
    int64_t to;
    struct sketch *sketch;
    bool exact;
};

static void draw_span(void *context, const struct walk *walk, const struct span *span)
{
    (void)walk;
    const struct drawing *drawing = context;
    if (span->end >= drawing->from && span->from <= drawing->to && span->lane != NONE)
        sketch_add_span(drawing->sketch, span);
}

static void draw_calls(void *context, const struct walk *walk, const struct plain_call *calls,
                       size_t count)
{
    const struct drawing *drawing = context;
    size_t first = 0; /* they come in order of their ends */
    while (first < count && calls[first].end < drawing->from)
        first++;
    for (size_t end; walk->lane != NONE && first < count; first = end + 1) {
        for (end = first; end < count && calls[end].start <= drawing->to;)
            end++;
        if (end > first)
            sketch_add_calls(drawing->sketch, walk->lane, calls + first, end - first);
    }
}

static void draw_node(struct history *history, const struct tree_node *node,
                      struct drawing *drawing)
{
    static const struct walk_handlers handlers = {.span = draw_span, .calls = draw_calls};
    if (!node_touches(node, drawing->from, drawing->to))
        return;
    bool open = node == history->open;
    if ((open ? history->sketch->resolution : node->is.resolution) > drawing->sketch->resolution) {
        for (int i = 0; i < FANOUT && node->children[i]; i++)
            draw_node(history, node->children[i], drawing);
        if (node->children[0] || walk_chapter(history, node, drawing->from, &handlers, drawing))
            return;
        drawing->exact = false;
    }
    if (open)
        sketch_add_sketch(drawing->sketch, history->sketch, drawing->from, drawing->to);
    else
        history_add_node_sketch(history, node, drawing->from, drawing->to, drawing->sketch);
}

/* The nodes without a parent, oldest first. Returns how many. */
static int list_roots(const struct history *history,
                      const struct tree_node *roots[LEVELS * FANOUT + 1])
{
    int count = 0;
    for (int level = LEVELS - 1; level >= 0; level--)
        for (uint32_t i = 0; i < history->root_count[level]; i++)
            roots[count++] = history->roots[level][i];
    roots[count] = history->open;
    return count + 1;
}

bool history_draw(struct history *history, int64_t from, int64_t to, struct sketch *sketch)
{
    const struct tree_node *roots[LEVELS * FANOUT + 1];
    struct drawing drawing = {.from = from, .to = to, .sketch = sketch, .exact = true};
    for (int i = 0, count = list_roots(history, roots); i < count; i++)
        draw_node(history, roots[i], &drawing);
    return drawing.exact;
}

static void scan_nodes(struct history *history, const struct tree_node *const *nodes, int count,
                       struct history_scan *scan)
{
    for (int i = 0; i < count; i++) {
        const struct tree_node *node = nodes[scan->backwards ? count - 1 - i : i];
        if (!node_touches(node, scan->from, scan->to) ||
            !filters_meet(&node->is.filter, scan->any_of))
            continue;
        if (node->children[0])
            scan_nodes(history, (const struct tree_node *const *)node->children, FANOUT, scan);
        else
            walk_chapter(history, node, scan->from, &scan->handlers, scan->context);
    }
}

void history_scan(struct history *history, struct history_scan *scan)
{
    const struct tree_node *roots[LEVELS * FANOUT + 1];
    scan_nodes(history, roots, list_roots(history, roots), scan);
}
