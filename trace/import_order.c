#include "trace/import_order.h"

/* Files with whole microseconds round a zone's start and its length apart. */
#define ROUNDING MICROSECOND

#define ENTRY(entries, index) g_array_index(entries, struct entry, index)

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static bool is_mark(const struct entry *entry)
{
    return entry->open || entry->kind == ENTRY_END;
}

static int by_id(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int64_t ids[] = {is_mark(a) ? a->end : 0, is_mark(b) ? b->end : 0};
    return ids[0] != ids[1] ? compare(ids[0], ids[1]) : compare(a->start, b->start);
}

static int outermost_first(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    return a->start != b->start ? compare(a->start, b->start) : compare(b->end, a->end);
}

static int by_time(const void *left, const void *right)
{
    return compare(entry_time(left), entry_time(right));
}

static int by_correlation(const void *left, const void *right)
{
    return compare(((const struct work *)left)->correlation,
                   ((const struct work *)right)->correlation);
}

/* Stable, so the file's order breaks ties. Sorting takes memory, and many files need none. */
static void sort(GArray *array, GCompareFunc order)
{
    size_t size = g_array_get_element_size(array);
    for (size_t i = 1; i < array->len; i++)
        if (order(array->data + (i - 1) * size, array->data + i * size) > 0) {
            g_array_sort(array, order);
            return;
        }
}

/* An end closes the innermost open entry of its name, or if it has none, of any. */
static void close_open(GArray *entries, GArray *open, const struct entry *end)
{
    for (uint32_t level = open->len; level && open->len - level < DEPTH_LIMIT; level--) {
        struct entry *begin = &ENTRY(entries, g_array_index(open, uint32_t, level - 1));
        if (!end->name || end->name == begin->name) {
            begin->end = end->start;
            g_array_remove_index(open, level - 1);
            return;
        }
    }
}

static void pair(GArray *entries, int64_t unfinished)
{
    bool marked = false;
    for (uint32_t i = 0; !marked && i < entries->len; i++)
        marked = is_mark(&ENTRY(entries, i));
    if (!marked)
        return;
    sort(entries, by_id);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(uint32_t));
    uint32_t kept = 0;
    int64_t id = 0;
    for (uint32_t i = 0; i < entries->len; i++) {
        struct entry entry = ENTRY(entries, i);
        if (is_mark(&entry) && entry.end != id) {
            g_array_set_size(open, 0);
            id = entry.end;
        }
        if (entry.kind == ENTRY_END) {
            close_open(entries, open, &entry);
            continue;
        }
        if (entry.open) {
            g_array_append_val(open, kept);
            entry.end = unfinished;
            entry.open = false;
        }
        ENTRY(entries, kept++) = entry;
    }
    g_array_set_size(entries, kept);
}

/* An export gives a driver's call that blocked and its launch as two events. */
static bool join_launch(struct entry *call, const struct entry *launch)
{
    if (launch->kind != ENTRY_LAUNCH || call->kind != ENTRY_CALL || call->detail != NONE ||
        call->end <= launch->start)
        return false;
    call->detail = launch->detail;
    return true;
}

/* A zone that does not fit becomes a range, which keeps its count and its length. */
static void nest(const struct store *store, struct strand *strand)
{
    int64_t ends[DEPTH_LIMIT];
    uint32_t depth = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < strand->entries->len; i++) {
        struct entry entry = ENTRY(strand->entries, i);
        if (kept && join_launch(&ENTRY(strand->entries, kept - 1), &entry))
            continue;
        while (depth && ends[depth - 1] <= entry.start)
            depth--;
        int64_t limit = depth ? ends[depth - 1] : UNFINISHED;
        if (entry.end > limit && entry.end != UNFINISHED &&
            entry.end - limit <= MIN(ROUNDING, limit - entry.start))
            entry.end = limit;
        bool zone = entry.kind == ENTRY_ZONE || entry.kind == ENTRY_CALL;
        if (zone && (entry.end > limit || depth == DEPTH_LIMIT)) {
            struct entry range = {.start = entry.start,
                                  .end = MIN(entry.end, store->last),
                                  .name = entry.name,
                                  .kind = ENTRY_RANGE};
            g_array_append_val(owner_loose(strand->owner), range);
            if (entry.kind == ENTRY_ZONE)
                continue;
            entry.kind = ENTRY_LAUNCH;
        } else if (zone) {
            ends[depth++] = entry.end;
        }
        ENTRY(strand->entries, kept++) = entry;
    }
    g_array_set_size(strand->entries, kept);
}

/* Each span's name has rows of its own, and ranges share theirs. */
static void assign_rows(GArray *entries)
{
    g_autoptr(GHashTable) lanes =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    EACH_ITEM(entries, struct entry, entry) {
        if (entry->kind != ENTRY_SPAN && entry->kind != ENTRY_RANGE)
            continue;
        void *lane = GUINT_TO_POINTER(entry->kind == ENTRY_SPAN ? entry->name + 1U : 0);
        GArray *ends = g_hash_table_lookup(lanes, lane);
        if (!ends)
            g_hash_table_insert(lanes, lane, ends = g_array_new(false, false, sizeof(int64_t)));
        uint32_t row = 0;
        while (row < MIN(ends->len, DEPTH_LIMIT - 1) &&
               g_array_index(ends, int64_t, row) > entry->start)
            row++;
        g_array_set_size(ends, MAX(ends->len, row + 1));
        g_array_index(ends, int64_t, row) = entry->end;
        entry->detail = row;
    }
}

struct work *store_correlated(const struct store *store, const struct entry *launch,
                              struct work **end)
{
    struct work *works = (struct work *)store->works->data;
    if (!store->works->len || launch->detail == NONE)
        return *end = NULL;
    uint32_t low = 0;
    uint32_t high = store->works->len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (works[middle].correlation < launch->detail)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < store->works->len && works[high].correlation == launch->detail)
        high++;
    *end = works + high;
    return works + low;
}

/* The first call with a correlation id takes its work, and any later one loses the id. */
static void link_launches(const struct store *store, struct strand *strand)
{
    EACH_ITEM(strand->entries, struct entry, entry) {
        if (entry->kind != ENTRY_CALL && entry->kind != ENTRY_LAUNCH)
            continue;
        bool linked = false;
        struct work *end;
        for (struct work *work = store_correlated(store, entry, &end); work != end; work++)
            if (!work->launcher && (work->owner == strand->owner || !work->owner->launches)) {
                work->launcher = strand;
                linked = true;
            }
        entry->detail = linked ? entry->detail : NONE;
    }
}

static struct strand *busiest_strand(const struct store *store)
{
    struct strand *busiest = NULL;
    for (uint32_t i = 0; i < store->owners->len; i++) {
        const GPtrArray *strands = ((struct owner *)store->owners->pdata[i])->strands;
        for (uint32_t k = 0; k < strands->len; k++) {
            struct strand *strand = strands->pdata[k];
            busiest = !busiest || strand->entries->len > busiest->entries->len ? strand : busiest;
        }
    }
    return busiest;
}

static void order_threads(void *owner, void *store)
{
    const GPtrArray *strands = ((struct owner *)owner)->strands;
    pair(owner_loose(owner), ((struct store *)store)->last);
    for (uint32_t i = 1; i < strands->len; i++) {
        struct strand *strand = strands->pdata[i];
        pair(strand->entries, UNFINISHED);
        sort(strand->entries, outermost_first);
        nest(store, strand);
        link_launches(store, strand);
    }
}

void store_order(struct store *store)
{
    struct strand *busiest = busiest_strand(store);
    if (!busiest)
        return;
    g_array_append_vals(busiest->entries, store->notices->data, store->notices->len);
    sort(store->works, by_correlation);
    g_ptr_array_foreach(store->owners, order_threads, store);
    for (uint32_t i = 0; i < store->works->len; i++) {
        const struct work *work = &g_array_index(store->works, struct work, i);
        struct entry item = {.start = work->start, .kind = ENTRY_ITEM, .detail = i};
        if (!work->launcher)
            g_array_append_val(owner_loose(work->owner->launches ? work->owner : busiest->owner),
                               item);
    }
    for (uint32_t i = 0; i < store->owners->len; i++) {
        GArray *loose = owner_loose(store->owners->pdata[i]);
        sort(loose, outermost_first);
        assign_rows(loose);
        sort(loose, by_time);
    }
}
