#include "trace/account.h"

#include <math.h>

#include "trace/history.h"

#define EDGE_BITS 11

/* Plain calls of one series from one caller. */
struct edge {
    uint64_t key;            /* caller << 32 | series */
    struct figures *figures; /* NULL while unused */
    uint64_t calls;
    uint64_t time;
    uint64_t least;
    uint64_t most;
};

/* A direct-mapped cache: an edge that collides is settled early. */
struct account {
    struct edge edges[1U << EDGE_BITS];
    uint16_t used[1U << EDGE_BITS];
    uint32_t used_count;
};

struct account *account_new(void)
{
    return g_new0(struct account, 1);
}

static struct caller *find_caller(const struct trace *trace, struct figures *figures,
                                  uint32_t series)
{
    return figures_caller(figures, series == NONE ? NO_NAME : trace_series(trace, series)->is.name);
}

/* Credits `time` to a zone and debits its caller. `timed` calls began, of the span's weight. */
static void credit(struct trace *trace, struct figures *figures, const struct span *span,
                   uint64_t timed, struct times time)
{
    struct sums *sums = &figures->sums;
    bool sample = span->weight > 1 || (span->weight && time.weighted > 0);
    uint64_t exact = span->weight && !sample ? timed : 0;
    uint64_t weight = sample ? timed * span->weight : 0;
    sums->timed += timed;
    sums->exact += exact;
    sums->weight += weight;
    times_add(&sums->gross, time);
    if (!span->recursive)
        times_add(&sums->total, time);
    struct caller *caller = find_caller(trace, figures, span->caller_series);
    times_add(&caller->calls, (struct times){.exact = (double)exact, .weighted = (double)weight});
    times_add(&caller->time, time);
    if (span->caller_series != NONE) {
        struct sums *parent = &tally_figures(trace->current, span->caller_series)->sums;
        parent->children += times_sum(time);
        parent->sampled |= span->weight > 1 ? SAMPLED_CHILDREN : 0;
    }
}

static void note_values(struct sums *sums, double least, double most, uint64_t count)
{
    sums->least = MIN(least, sums->least);
    sums->most = MAX(most, sums->most);
    sums->ended += count;
}

static void add_length(struct figures *figures, double length, uint32_t weight)
{
    note_values(&figures->sums, length, length, 1);
    histogram_add(&figures->lengths, (uint64_t)(int64_t)length, weight);
}

static void add_call(struct trace *trace, struct figures *figures, const struct span *span,
                     double bias)
{
    struct times time = {0};
    double length = (double)(span->end - span->start);
    if (span->weight > 1) {
        int64_t certain = CLAMP(span->certain, span->from, span->end);
        /* The calls that this one stands for did not pay for reading the clock. */
        double unpaid = span->began ? bias * (span->weight - 1) : 0;
        time.weighted = (double)(certain - span->from) * span->weight - unpaid;
        time.seen = (double)(span->end - certain);
        length = MAX(length - bias, 0);
        figures->sums.sampled |= SAMPLED_CALLS;
    } else {
        *(span->weight ? &time.exact : &time.seen) = (double)(span->end - span->from);
    }
    credit(trace, figures, span, span->began && span->weight, time);
    if (span->ended && span->weight)
        add_length(figures, length, span->weight);
}

static void add_frame(const struct trace *trace, struct figures *figures, const struct span *span)
{
    struct frames *frames = trace_series(trace, span->series)->frames;
    figures->sums.timed++;
    figures->sums.exact++;
    if (span->end == span->start)
        return;
    figures->sums.total.exact += (double)(span->end - span->start);
    add_length(figures, (double)(span->end - span->start), 1);
    if (frames)
        frames_add(frames, span->end, span->end - span->start);
}

static void add_point(struct sums *sums, double value)
{
    sums->calls++;
    sums->timed++;
    sums->exact++;
    sums->last = value;
    if (isfinite(value)) {
        sums->total.exact += value;
        note_values(sums, value, value, 1);
    }
}

/* What was inferred counts towards the sums, but only what was timed towards the distribution. */
void account_item(struct trace *trace, const struct walk *walk, const struct span *span)
{
    const struct record *item = walk->record;
    struct figures *figures = tally_figures(trace->current, span->series);
    double length = (double)(span->end - span->start);
    credit(trace, figures, span, 1, (struct times){.exact = length});
    if (!(item->field[GPU_FLAGS] & GPU_INFERRED))
        add_length(figures, length, 1);
    figures->sums.sampled |= span->estimated ? SAMPLED_CALLS : 0;
    figures->sums.gpu += (double)item->field[GPU_BYTES];
    figures->sums.gpu_flags |= item->field[GPU_FLAGS];
    figures->sums.shape = item_shape(item);

    for (size_t level = 0; level < origin_depth(item); level++) {
        uint32_t series = walk_origin(walk, item, level)->series;
        size_t first = 0;
        while (walk_origin(walk, item, first)->series != series)
            first++;
        struct sums *zone = &tally_figures(trace->current, series)->sums;
        zone->gpu += first == level ? length : 0; /* once, however it recurses */
        zone->gpu_flags |= item->field[GPU_FLAGS];
    }
}

/* A label that is cut into pieces is one call, whose length is known at the last. */
void account_action(struct trace *trace, const struct walk *walk, const struct span *span)
{
    const struct record *action = walk->record;
    uint64_t flags = action->field[GPU_FLAGS];
    uint64_t earlier = flags & ACTION_CONTINUED ? action->field[ACTION_EARLIER] : 1;
    struct figures *figures = tally_figures(trace->current, span->series);
    double length = (double)(span->end - span->start);
    credit(trace, figures, span, !(flags & ACTION_CONTINUED),
           flags & ACTION_SAMPLE ? (struct times){.weighted = length}
                                 : (struct times){.exact = length});
    if (earlier && !(flags & ACTION_CUT))
        add_length(figures, length + (double)MIN(earlier - 1, TIME_LIMIT), 1);
    figures->sums.gpu += (double)action->field[GPU_BYTES];
    figures->sums.gpu_flags |= flags;
    for (size_t i = 0; i < counter_count(action); i++) {
        uint64_t value;
        uint32_t name = walk_counter(walk, action, i, &value)->name;
        shares_add(&trace->current->shares,
                   (struct share){TOPIC_COUNTER, span->series, NONE, name, (double)value, false});
    }
    if (counter_count(action))
        shares_add(&trace->current->shares,
                   (struct share){TOPIC_COUNTER, span->series, NONE, NONE, 1, false});
}

void account_span(struct trace *trace, const struct span *span, double bias)
{
    struct figures *figures = tally_figures(trace->current, span->series);
    if (span->kind == SITE_FRAME)
        add_frame(trace, figures, span);
    else if (span->kind == SITE_PLOT)
        add_point(&figures->sums, span->value);
    else
        add_call(trace, figures, span, bias);
}

static void settle_edge(struct trace *trace, struct edge *edge)
{
    credit(trace, edge->figures,
           &(struct span){.weight = 1, .caller_series = (uint32_t)(edge->key >> 32)}, edge->calls,
           (struct times){.exact = (double)edge->time});
    note_values(&edge->figures->sums, (double)edge->least, (double)edge->most, edge->calls);
    edge->figures = NULL;
    if (trace->history)
        history_add_name(trace->history, trace_series(trace, (uint32_t)edge->key)->is.name);
}

static void claim_edge(struct trace *trace, struct edge *edge, uint64_t key)
{
    struct account *account = trace->account;
    if (edge->figures)
        settle_edge(trace, edge);
    else
        account->used[account->used_count++] = (uint16_t)(edge - account->edges);
    *edge = (struct edge){
        .key = key, .figures = tally_figures(trace->current, (uint32_t)key), .least = UINT64_MAX};
}

void account_calls(struct trace *trace, const struct plain_call *calls, size_t count)
{
    struct edge *edges = trace->account->edges;
    for (const struct plain_call *call = calls; call < calls + count; call++) {
        uint64_t key = (uint64_t)call->caller_series << 32 | call->series;
        struct edge *edge = &edges[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - EDGE_BITS)];
        if (edge->key != key || !edge->figures)
            claim_edge(trace, edge, key);
        uint64_t length = (uint64_t)(call->end - call->start);
        edge->calls++;
        edge->time += length;
        if (length < edge->least)
            edge->least = length;
        if (length > edge->most)
            edge->most = length;
        histogram_add(&edge->figures->lengths, length, 1);
    }
}

void account_settle(struct trace *trace)
{
    struct account *account = trace->account;
    while (account->used_count)
        settle_edge(trace, &account->edges[account->used[--account->used_count]]);
}
