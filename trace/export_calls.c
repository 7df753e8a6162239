#include "trace/export_calls.h"

#include "trace/tables.h"

/* Both arrays are of struct whole_call, by depth. A place that is not `unfinished` holds no call,
 * though it may hold the text and value of one that has yet to come. */
struct open_calls {
    GArray *before; /* when the latest run began */
    GArray *now;
    uint64_t tid;
};

static struct open_calls *find_lane(struct joiner *joiner, uint32_t lane)
{
    lane = MIN(lane, LANE_LIMIT);
    if (!joiner->lanes)
        joiner->lanes = g_ptr_array_new_with_free_func(g_free);
    while (joiner->lanes->len <= lane) {
        struct open_calls *open = g_new0(struct open_calls, 1);
        open->before = g_array_new(false, true, sizeof(struct whole_call));
        open->now = g_array_new(false, true, sizeof(struct whole_call));
        g_ptr_array_add(joiner->lanes, open);
    }
    return joiner->lanes->pdata[lane];
}

static struct whole_call *call_at(GArray *calls, uint32_t depth)
{
    if (calls->len <= depth)
        g_array_set_size(calls, depth + 1);
    return &g_array_index(calls, struct whole_call, depth);
}

static void give(const struct joiner *joiner, struct whole_call *call, bool unfinished)
{
    call->unfinished = unfinished;
    joiner->call(joiner->context, call);
    g_free(call->text);
    *call = (struct whole_call){0};
}

static void give_all(const struct joiner *joiner, GArray *calls, bool unfinished)
{
    EACH_ITEM(calls, struct whole_call, call)
        if (call->unfinished)
            give(joiner, call, unfinished);
        else
            g_free(call->text);
    g_array_set_size(calls, 0);
}

/* A call that the last run did not restate ended in a batch that was lost. */
static void begin_run(const struct joiner *joiner, struct open_calls *open, uint64_t tid)
{
    GArray *spent = open->before;
    give_all(joiner, spent, false);
    open->before = open->now;
    open->now = spent;
    if (tid != open->tid)
        give_all(joiner, open->before, true);
    open->tid = tid;
}

void joiner_add_record(struct joiner *joiner, const struct walk *walk, const struct record *record)
{
    if (record->kind == RECORD_RUN)
        begin_run(joiner, find_lane(joiner, walk->lane), walk->tid);
    if (!walk->depth || (record->kind != RECORD_ZONE_TEXT && record->kind != RECORD_ZONE_VALUE))
        return;
    struct whole_call *call = call_at(find_lane(joiner, walk->lane)->now, walk->depth - 1);
    if (record->kind == RECORD_ZONE_TEXT) {
        g_free(call->text);
        call->text = record_text(record);
    } else {
        call->has_value = true;
        call->value = double_from_bits(record->field[ZONE_VALUE_BITS]);
    }
}

static void carry_on(struct whole_call *call, struct whole_call *earlier, const struct span *span)
{
    bool start_unknown = span->start == span->from;
    if (!earlier->unfinished || earlier->name != span->name ||
        (span->start > earlier->end && !start_unknown))
        return;
    call->start = MIN(earlier->start, call->end);
    call->text = call->text ? call->text : g_steal_pointer(&earlier->text);
    call->value = call->has_value ? call->value : earlier->value;
    call->has_value |= earlier->has_value;
    earlier->unfinished = false;
}

void joiner_add_span(struct joiner *joiner, const struct walk *walk, const struct span *span)
{
    struct open_calls *open = find_lane(joiner, span->lane);
    struct whole_call *call = call_at(open->now, span->depth);
    call->start = span->start;
    call->end = span->end;
    call->tid = walk->tid;
    call->process = walk->source->is.process;
    call->name = span->name;
    call->weight = span->weight;
    call->unfinished = true;
    if (!span->began)
        carry_on(call, call_at(open->before, span->depth), span);
    if (span->ended)
        give(joiner, call, false);
}

void joiner_finish(struct joiner *joiner)
{
    for (uint32_t lane = 0; joiner->lanes && lane < joiner->lanes->len; lane++) {
        struct open_calls *open = joiner->lanes->pdata[lane];
        give_all(joiner, open->before, false);
        give_all(joiner, open->now, true);
        g_array_unref(open->before);
        g_array_unref(open->now);
    }
    g_clear_pointer(&joiner->lanes, g_ptr_array_unref);
}
