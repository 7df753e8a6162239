#include "trace/queue.h"

#include "trace/model.h"

#define LIVE_LAG (150 * MILLISECOND)

/* One hung kernel must not make the settled sweep hoard edges for ever. */
#define SETTLED_LAG_LIMIT (30 * SECOND)
#define EDGE_LIMIT (1U << 19)
#define TICKET_LIMIT (1U << 17)

struct edge {
    int64_t time;
    int32_t depth;
    int32_t running;
};

struct queue *queue_new(void)
{
    struct queue *queue = g_new0(struct queue, 1);
    queue->is.oldest_unfinished = INT64_MAX;
    queue->live.edges = g_array_new(false, false, sizeof(struct edge));
    queue->settled.edges = g_array_new(false, false, sizeof(struct edge));
    queue->tickets = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return queue;
}

void queue_free(struct queue *queue)
{
    g_array_unref(queue->live.edges);
    g_array_unref(queue->settled.edges);
    g_hash_table_unref(queue->tickets);
    g_free(queue);
}

static void add_ticket(struct queue *queue, struct ticket ticket)
{
    g_hash_table_add(queue->tickets, g_memdup2(&ticket, sizeof ticket));
}

void queue_archive(struct archive *archive, struct queue *queue, const struct sizes *sizes)
{
    ARCHIVE(archive, queue->is);
    ARCHIVE(archive, queue->live.at);
    ARCHIVE(archive, queue->settled.at);
    archive_array(archive, queue->live.edges);
    archive_array(archive, queue->settled.edges);
    uint32_t count =
        archive_count(archive, g_hash_table_size(queue->tickets), sizeof(struct ticket));
    g_autofree void **saved = g_hash_table_get_keys_as_array(queue->tickets, NULL);
    for (uint32_t i = 0; i < count; i++) {
        struct ticket loaded = {0};
        archive_bytes(archive, archive_loading(archive) ? &loaded : saved[i], sizeof loaded);
        if (archive_loading(archive) &&
            archive_require(archive, index_or_none(loaded.series, sizes->series) &&
                                         index_or_none(loaded.lane, sizes->lanes) &&
                                         index_or_none(loaded.zone, sizes->names)))
            add_ticket(queue, loaded);
    }
}

static void add_edge(struct sweep *sweep, int64_t time, int32_t depth, int32_t running)
{
    g_array_append_vals(sweep->edges, &(struct edge){time, depth, running}, 1);
}

static void note_submission(struct queue *queue, int64_t submitted, int64_t items)
{
    if (!queue->is.first_submitted)
        queue->live.at.time = submitted;
    if (!queue->is.first_submitted || submitted < queue->is.first_submitted)
        queue->is.first_submitted = submitted;
    if (!queue->is.whole.covered)
        queue->settled.at.time = queue->is.first_submitted;
    add_edge(&queue->live, submitted, (int32_t)items, 0);
}

/* Threads are read in any order, so items may have come first. */
void queue_submit(struct queue *queue, struct ticket ticket)
{
    const struct ticket *known = g_hash_table_lookup(queue->tickets, &ticket.number);
    if (known ? known->awaited > 0 : g_hash_table_size(queue->tickets) >= TICKET_LIMIT)
        return;
    ticket.awaited += known ? known->awaited : 0;
    if (ticket.awaited <= 0) {
        g_hash_table_remove(queue->tickets, &ticket.number);
        return;
    }
    add_ticket(queue, ticket);
    note_submission(queue, ticket.submitted, ticket.awaited);
}

void queue_item(struct queue *queue, const struct item *item, struct load *window)
{
    struct ticket *known = g_hash_table_lookup(queue->tickets, &item->ticket);
    int64_t announced = known ? CLAMP(known->awaited, 0, item->nodes) : 0;
    int32_t nodes = (int32_t)item->nodes;
    if (announced < nodes)
        note_submission(queue, item->submitted, nodes - announced);
    if (known && known->awaited > 0 && known->awaited <= nodes)
        g_hash_table_remove(queue->tickets, &item->ticket);
    else if (known)
        known->awaited -= nodes;
    else if (g_hash_table_size(queue->tickets) < TICKET_LIMIT)
        add_ticket(queue,
                   (struct ticket){item->ticket, item->submitted, -nodes, NONE, NONE, NO_NAME, 0});

    add_edge(&queue->live, item->end, -nodes, 0);
    if (item->end > queue->is.assumed_until) {
        add_edge(&queue->live, MAX(item->start, queue->is.assumed_until), 0, 1);
        add_edge(&queue->live, item->end, 0, -1);
    }
    add_edge(&queue->settled, item->submitted, nodes, 0);
    add_edge(&queue->settled, item->start, 0, 1);
    add_edge(&queue->settled, item->end, -nodes, -1);
    queue->is.last_ended = MAX(queue->is.last_ended, item->end);
    queue->is.estimated = item->estimated;
    struct load *loads[] = {&queue->is.whole, window};
    for (int i = 0; i < 2; i++) {
        loads[i]->items += item->nodes;
        loads[i]->assumed |= item->estimated;
    }
}

static void note_depth(struct queue *queue, int64_t from, int64_t to, int64_t depth)
{
    int64_t last = to / QUEUE_BIN_TIME;
    for (int64_t bin = MAX(from / QUEUE_BIN_TIME, last - QUEUE_BINS + 1); bin <= last; bin++) {
        float *mean = &queue->is.bins[(uint64_t)bin % QUEUE_BINS];
        int64_t overlap = MIN(to, (bin + 1) * QUEUE_BIN_TIME) - MAX(from, bin * QUEUE_BIN_TIME);
        *mean = (bin > queue->is.bin ? 0 : *mean) + (float)depth * (float)overlap / QUEUE_BIN_TIME;
    }
    queue->is.bin = last;
}

/* Moves on to `time` at the present depth. */
static void pass(struct queue *queue, struct sweep *sweep, int64_t time, struct load *load)
{
    if (time <= sweep->at.time)
        return;
    double elapsed = (double)(time - sweep->at.time);
    load->covered += elapsed;
    load->area += elapsed * (double)sweep->at.depth;
    load->busy += sweep->at.running > 0 ? elapsed : 0;
    load->deepest = MAX(load->deepest, sweep->at.depth);
    if (sweep == &queue->live)
        note_depth(queue, sweep->at.time, time, MAX(sweep->at.depth, 0));
    sweep->at.time = time;
}

static int compare_edges(const void *left, const void *right)
{
    int64_t a = ((const struct edge *)left)->time;
    int64_t b = ((const struct edge *)right)->time;
    return (a > b) - (a < b);
}

static void sweep_to(struct queue *queue, struct sweep *sweep, int64_t horizon, struct load *load)
{
    struct edge *edges = (struct edge *)sweep->edges->data;
    horizon = MAX(horizon, sweep->at.time);
    uint32_t due = 0;
    for (uint32_t i = 0; i < sweep->edges->len; i++) {
        struct edge edge = edges[i];
        if (edge.time <= horizon) {
            edges[i] = edges[due];
            edges[due++] = edge;
        }
    }
    if (due)
        qsort(edges, due, sizeof *edges, compare_edges);
    for (uint32_t i = 0; i < due; i++) {
        pass(queue, sweep, edges[i].time, load);
        /* An edge that came after the sweep had passed it corrects the sums. */
        double late = (double)(sweep->at.time - edges[i].time);
        load->area += late * edges[i].depth;
        load->busy += late * edges[i].running;
        sweep->at.depth += edges[i].depth;
        sweep->at.running += edges[i].running;
    }
    pass(queue, sweep, horizon, load);
    g_array_remove_range(sweep->edges, 0, due);
}

/* Drops submissions that led to no work. Returns when the oldest one left was made. */
static int64_t expire_tickets(struct queue *queue, int64_t now, int64_t settled)
{
    int64_t oldest = INT64_MAX;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, queue->tickets);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const struct ticket *ticket = key;
        if (ticket->awaited > 0 && ticket->submitted >= settled) {
            if (ticket->submitted >= queue->is.done_before)
                oldest = MIN(oldest, ticket->submitted);
        } else if (ticket->awaited > 0 || ticket->submitted < now - SECOND) {
            if (ticket->awaited > 0)
                add_edge(&queue->live, ticket->submitted, -(int32_t)ticket->awaited, 0);
            g_hash_table_iter_remove(&iterator);
        }
    }
    return oldest;
}

void queue_advance(struct queue *queue, int64_t now, int64_t settled, struct load *window)
{
    if (!queue->is.first_submitted)
        return;
    int64_t horizon = now - LIVE_LAG;
    int64_t unreported = queue->is.oldest_unfinished = expire_tickets(queue, now, settled);
    unreported = MAX(unreported, MAX(queue->is.last_ended, queue->live.at.time));
    if (unreported < horizon && !queue->is.failed) {
        add_edge(&queue->live, unreported, 0, 1);
        add_edge(&queue->live, horizon, 0, -1);
        queue->is.assumed_until = horizon;
        window->assumed = true;
    }
    window->assumed |= queue->is.estimated;
    sweep_to(queue, &queue->live, horizon, window);

    settled = queue->settled.edges->len > EDGE_LIMIT ? now : MAX(settled, now - SETTLED_LAG_LIMIT);
    sweep_to(queue, &queue->settled, MIN(settled, queue->is.last_ended), &queue->is.whole);
}

void queue_skip(struct queue *queue, int64_t now)
{
    sweep_to(queue, &queue->live, now - LIVE_LAG, &(struct load){0});
    sweep_to(queue, &queue->settled, queue->is.last_ended, &queue->is.whole);
    queue->settled.at.time = MAX(queue->settled.at.time, now);
}

void queue_finish(struct queue *queue, int64_t now, struct load *window)
{
    now = MAX(now, queue->is.last_ended);
    queue_advance(queue, now + LIVE_LAG, 0, window);
    sweep_to(queue, &queue->settled, queue->is.last_ended, &queue->is.whole);
}

static int compare_tickets(const void *left, const void *right)
{
    int64_t a = ((const struct ticket *)left)->submitted;
    int64_t b = ((const struct ticket *)right)->submitted;
    return (a > b) - (a < b);
}

GArray *queue_tickets(const struct queue *queue, bool finished)
{
    GArray *tickets = g_array_new(false, false, sizeof(struct ticket));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, queue->tickets);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const struct ticket *ticket = key;
        if (ticket->awaited > 0 && (ticket->submitted < queue->is.done_before) == finished)
            g_array_append_vals(tickets, ticket, 1);
    }
    g_array_sort(tickets, compare_tickets);
    return tickets;
}

int64_t queue_standstill(const struct queue *queue)
{
    return queue->is.failed ? INT64_MAX : MAX(queue->is.oldest_unfinished, queue->is.last_ended);
}

double queue_depth_bin(const struct queue *queue, int age)
{
    return ++age < QUEUE_BINS ? queue->is.bins[(uint64_t)(queue->is.bin - age) % QUEUE_BINS] : 0;
}
