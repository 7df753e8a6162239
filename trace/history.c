#include "trace/history.h"

#include "trace/history_tree.h"

#define STEPS 64 /* of resolution in a chapter's sketch; twice as many above */

/* A chapter grows with its number of rows, so that its sketch stays a small part of it. */
#define CHAPTER_SPANS 65536U
#define CHAPTER_SPANS_A_ROW 2048U
#define CHAPTER_SPANS_LIMIT (1U << 20)
#define BYTES_A_SPAN 4U

#define NAME_WORDS 8 /* of a filter; the other two are for lanes */

#define SKETCH_SHARE 4
#define PINNED_SHARE 4

void filter_add_name(struct filter *filter, uint32_t name)
{
    filter->bits[name / 64 % NAME_WORDS] |= UINT64_C(1) << name % 64;
}

void filter_add_lane(struct filter *filter, uint32_t lane)
{
    filter->bits[NAME_WORDS + lane / 64 % 2] |= UINT64_C(1) << lane % 64;
}

static struct tree_node *node_new(void)
{
    struct tree_node *node = g_new0(struct tree_node, 1);
    node->is.from = INT64_MAX;
    node->is.to = INT64_MIN;
    node->is.sketch_place = node->is.first_place = PLACE_NONE;
    return node;
}

static size_t node_bytes(const struct tree_node *node)
{
    return sizeof *node + (node->sketch ? g_bytes_get_size(node->sketch) : 0);
}

static void node_free(struct history *history, struct tree_node *node, int level)
{
    if (!node)
        return;
    for (int i = 0; level && i < FANOUT; i++)
        node_free(history, node->children[i], level - 1);
    history->level_bytes[level] -= node_bytes(node);
    g_clear_pointer(&node->sketch, g_bytes_unref);
    g_clear_pointer(&node->batches, g_byte_array_unref);
    g_free(node);
}

static void open_chapter(struct history *history)
{
    sketch_free(history->sketch);
    history->open = node_new();
    history->sketch = sketch_new(0);
    history->spans = 0;
    history->bytes = 0;
}

struct history *history_new(struct trace *trace, size_t limit)
{
    struct history *history = g_new0(struct history, 1);
    history->trace = trace;
    history->limit = limit;
    open_chapter(history);
    return history;
}

void history_free(struct history *history)
{
    for (int level = 0; level < LEVELS; level++)
        for (uint32_t i = 0; i < history->root_count[level]; i++)
            node_free(history, history->roots[level][i], level);
    node_free(history, history->open, 0);
    sketch_free(history->sketch);
    g_queue_clear(&history->held);
    g_free(history);
}

void history_use_file(struct history *history, const struct history_file *file)
{
    history->file = *file;
}

static bool holds_slow_frame(const struct history *history, const struct tree_node *chapter)
{
    const struct trace *trace = history->trace;
    for (uint32_t series = 0; trace->is.frame_series && series < trace->series->len; series++) {
        const struct frames *frames = trace_series(trace, series)->frames;
        for (int i = 0; frames && i < FRAMES_SLOWEST / 4 && frames->slowest[i].length; i++)
            if (node_touches(chapter, frames->slowest[i].end - frames->slowest[i].length,
                             frames->slowest[i].end))
                return true;
    }
    return false;
}

static bool forget_batches(struct history *history)
{
    GList *link = history->held.head;
    for (size_t pinned = 0; link && link->next && holds_slow_frame(history, link->data);
         link = link->next)
        if ((pinned += ((struct tree_node *)link->data)->batches->len) >
            history->limit / PINNED_SHARE)
            break;
    if (!link)
        return false;
    struct tree_node *chapter = link->data;
    g_queue_delete_link(&history->held, link);
    history->batch_bytes -= chapter->batches->len;
    g_clear_pointer(&chapter->batches, g_byte_array_unref);
    return true;
}

static bool holds_batches(const struct tree_node *node)
{
    bool holds = node->batches;
    for (int i = 0; !holds && i < FANOUT && node->children[i]; i++)
        holds = holds_batches(node->children[i]);
    return holds;
}

/* Frees the oldest family of nodes at the level `target`. */
static bool forget_family(struct history *history, struct tree_node *node, int level, int target)
{
    if (!node->children[0] || level <= target)
        return false;
    bool here = level == target + 1;
    if (here && holds_batches(node))
        return false;
    for (int i = 0; i < FANOUT; i++) {
        if (here)
            node_free(history, g_steal_pointer(&node->children[i]), target);
        else if (forget_family(history, node->children[i], level - 1, target))
            return true;
    }
    return here;
}

static bool forget_sketches(struct history *history, int target)
{
    for (int level = LEVELS - 1; level > target; level--)
        for (uint32_t i = 0; i < history->root_count[level]; i++)
            if (forget_family(history, history->roots[level][i], level, target))
                return true;
    return false;
}

static void keep_to_limit(struct history *history)
{
    for (bool freed = true; freed;) {
        size_t sketches = 0;
        int largest = 0;
        for (int level = 0; level < LEVELS; level++) {
            sketches += history->level_bytes[level];
            largest = history->level_bytes[level] > history->level_bytes[largest] ? level : largest;
        }
        if (sketches + history->batch_bytes <= history->limit)
            return;
        freed = (sketches > history->limit / SKETCH_SHARE && forget_sketches(history, largest)) ||
                forget_batches(history);
    }
}

void history_add_node_sketch(struct history *history, const struct tree_node *node, int64_t from,
                             int64_t to, struct sketch *sketch)
{
    g_autoptr(GBytes) packed = NULL;
    if (node->sketch)
        packed = g_bytes_ref(node->sketch);
    else if (history->file.load_sketch && node->is.sketch_place != PLACE_NONE)
        packed = history->file.load_sketch(history->file.context, node->is.sketch_place);
    if (packed)
        sketch_add_packed(sketch, history->trace, packed, from, to);
}

/* Takes `sketch`. The node keeps it in memory until it has a parent, if it is stored as well. */
static void add_root(struct history *history, struct tree_node *node, int level,
                     struct sketch *sketch)
{
    node->is.resolution = sketch->resolution;
    node->sketch = sketch_pack(sketch);
    sketch_free(sketch);
    if (history->file.store_sketch)
        node->is.sketch_place = history->file.store_sketch(history->file.context, node->sketch);
    history->level_bytes[level] += node_bytes(node);
    history->roots[level][history->root_count[level]++] = node;
}

static void join_roots(struct history *history, int level)
{
    struct tree_node *parent = node_new();
    for (int i = 0; i < FANOUT; i++) {
        const struct tree_node *child = parent->children[i] = history->roots[level][i];
        parent->is.from = MIN(parent->is.from, child->is.from);
        parent->is.to = MAX(parent->is.to, child->is.to);
        for (size_t word = 0; word < G_N_ELEMENTS(child->is.filter.bits); word++)
            parent->is.filter.bits[word] |= child->is.filter.bits[word];
    }
    struct sketch *sketch = sketch_new((parent->is.to - parent->is.from) / STEPS / 2);
    for (int i = 0; i < FANOUT; i++) {
        struct tree_node *child = parent->children[i];
        history_add_node_sketch(history, child, INT64_MIN, INT64_MAX, sketch);
        parent->is.resolution = MAX(parent->is.resolution, child->is.resolution);
        if (child->sketch && child->is.sketch_place != PLACE_NONE) {
            history->level_bytes[level] -= g_bytes_get_size(child->sketch);
            g_clear_pointer(&child->sketch, g_bytes_unref);
        }
    }
    sketch->resolution = MAX(sketch->resolution, parent->is.resolution);
    history->root_count[level] = 0;
    add_root(history, parent, level + 1, sketch);
}

void history_close_chapter(struct history *history)
{
    struct tree_node *chapter = history->open;
    if (!history->spans)
        return;
    struct sketch *sketch = sketch_new((chapter->is.to - chapter->is.from) / STEPS);
    sketch_add_sketch(sketch, history->sketch, INT64_MIN, INT64_MAX);
    add_root(history, chapter, 0, sketch);
    for (int level = 0; level + 1 < LEVELS && history->root_count[level] == FANOUT; level++)
        join_roots(history, level);
    if (chapter->batches) {
        /* A copy has no spare room behind it. */
        g_autoptr(GByteArray) grown = chapter->batches;
        chapter->batches = g_byte_array_new_take(g_memdup2(grown->data, grown->len), grown->len);
        history->batch_bytes += grown->len;
        g_queue_push_tail(&history->held, chapter);
    }
    open_chapter(history);
    if (!history->file.store_sketch)
        keep_to_limit(history);
}

void history_begin_batch(struct history *history, int64_t time)
{
    history->batch_time = time;
    history->spans_before_batch = history->spans;
    if (history->spans)
        history->sketch->resolution = (time - history->open->is.from) / STEPS;
}

static void extend_chapter(struct history *history, uint32_t lane, int64_t from, int64_t to,
                           size_t spans)
{
    struct tree_node *chapter = history->open;
    if (!history->spans)
        history->sketch->resolution = (MAX(history->batch_time, to) - to) / STEPS;
    history->spans += (uint32_t)spans;
    chapter->is.from = MIN(chapter->is.from, from);
    chapter->is.to = MAX(chapter->is.to, to);
    filter_add_lane(&chapter->is.filter, lane);
}

static void note_lane(const struct history *history, uint32_t index, int64_t end)
{
    struct lane *lane = trace_lane(history->trace, index);
    lane->is.rows = MAX(lane->is.rows, sketch_depth(history->sketch, index));
    lane->is.last = MAX(lane->is.last, end);
}

void history_add_name(struct history *history, uint32_t name)
{
    filter_add_name(&history->open->is.filter, name);
}

void history_add_span(struct history *history, const struct span *span)
{
    extend_chapter(history, span->lane, span->from, span->end, 1);
    history_add_name(history, span->name);
    sketch_add_span(history->sketch, span);
    note_lane(history, span->lane, span->end);
}

void history_add_moment(struct history *history, uint32_t lane, int64_t time)
{
    extend_chapter(history, lane, time, time, 1);
}

void history_add_calls(struct history *history, const struct walk *walk,
                       const struct plain_call *calls, size_t count)
{
    extend_chapter(history, walk->lane, walk->from, calls[count - 1].end, count);
    sketch_add_calls(history->sketch, walk->lane, calls, count);
    note_lane(history, walk->lane, calls[count - 1].end);
}

void history_end_batch(struct history *history, const uint8_t *batch, size_t size, uint64_t place)
{
    struct tree_node *chapter = history->open;
    if (history->spans == history->spans_before_batch)
        return;
    if (place == PLACE_NONE) {
        chapter->batches = g_byte_array_append(
            chapter->batches ? chapter->batches : g_byte_array_new(), batch, (guint)size);
    } else {
        chapter->is.first_place = MIN(chapter->is.first_place, place);
        chapter->is.last_place = place;
    }
    history->bytes += size;
    uint64_t spans = CLAMP((uint64_t)history->sketch->rows * CHAPTER_SPANS_A_ROW, CHAPTER_SPANS,
                           CHAPTER_SPANS_LIMIT);
    if (history->spans >= spans || history->bytes >= spans * BYTES_A_SPAN)
        history_close_chapter(history);
}

static void archive_node(struct archive *archive, struct history *history, struct tree_node **node,
                         int level)
{
    if (archive_loading(archive)) {
        *node = node_new();
        history->level_bytes[level] += sizeof **node;
    }
    ARCHIVE(archive, (*node)->is);
    if (level && !archive->failed)
        for (int i = 0; i < FANOUT; i++)
            archive_node(archive, history, &(*node)->children[i], level - 1);
}

void history_archive(struct archive *archive, struct history *history)
{
    for (int level = 0; level < LEVELS; level++) {
        uint32_t count = archive_count(archive, history->root_count[level], sizeof(int64_t));
        history->root_count[level] = archive_require(archive, count < FANOUT) ? count : 0;
        for (uint32_t i = 0; i < history->root_count[level]; i++)
            archive_node(archive, history, &history->roots[level][i], level);
    }
}
