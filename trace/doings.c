#include "trace/doings.h"

#include <stdlib.h>

#include "trace/walk.h"

#define TURN_LIMIT (1U << 19)

/* A sample says nothing of a time further from it than this. */
#define SIGHT (450 * MILLISECOND)

/* Of turns at one time, zones end from the inside out, then a run begins, then zones from the
 * outside in. */
struct turn {
    int64_t time;
    int32_t order;
    uint32_t name;
};

#define TURN(doings, index) g_array_index((doings)->turns, struct turn, index)

void doings_follow(struct doings *doings)
{
    if (doings->turns)
        return;
    doings->turns = g_array_new(false, false, sizeof(struct turn));
    doings->sightings = g_array_new(false, false, sizeof(struct turn));
}

void doings_clear(struct doings *doings)
{
    g_clear_pointer(&doings->turns, g_array_unref);
    g_clear_pointer(&doings->sightings, g_array_unref);
}

void doings_archive(struct archive *archive, struct doings *doings, const struct sizes *sizes)
{
    if (!archive_count(archive, doings->turns != NULL, 1))
        return;
    doings_follow(doings);
    archive_array(archive, doings->turns);
    for (uint32_t i = 0; i < doings->turns->len; i++)
        archive_require(archive, index_or_none(TURN(doings, i).name, sizes->names));
    archive_array(archive, doings->sightings);
    EACH_ITEM(doings->sightings, struct turn, sighting)
        archive_require(archive, index_or_none(sighting->name, sizes->names));
}

static int compare(const void *left, const void *right)
{
    const struct turn *a = left;
    const struct turn *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->order > b->order) - (a->order < b->order);
}

/* Spans come as they end, so only the newest turns are out of order. */
static void sort(struct doings *doings)
{
    uint32_t count = doings->turns->len;
    if (doings->sorted == count)
        return;
    int64_t earliest = INT64_MAX;
    for (uint32_t i = doings->sorted; i < count; i++)
        earliest = MIN(earliest, TURN(doings, i).time);
    while (doings->sorted && TURN(doings, doings->sorted - 1).time >= earliest)
        doings->sorted--;
    qsort(&TURN(doings, doings->sorted), count - doings->sorted, sizeof(struct turn), compare);
    doings->sorted = count;
}

static void drop_oldest(struct doings *doings, uint32_t count)
{
    g_array_remove_range(doings->turns, 0, count);
    doings->sorted -= count;
}

static void add(struct doings *doings, struct turn turn)
{
    if (doings->turns->len == TURN_LIMIT) {
        sort(doings);
        drop_oldest(doings, TURN_LIMIT / 2);
    }
    g_array_append_val(doings->turns, turn);
}

void doings_begin_run(struct doings *doings, int64_t time)
{
    if (doings->turns)
        add(doings, (struct turn){time, 0, NO_NAME});
}

void doings_add_span(struct trace *trace, const struct span *span)
{
    struct doings *doings = &trace_lane(trace, span->lane)->doings;
    if (!doings->turns || (span->ended && span->end == span->from))
        return;
    int32_t order = (int32_t)span->depth + 1;
    add(doings, (struct turn){span->from, order, span->name});
    if (span->ended)
        add(doings, (struct turn){span->end, -order,
                                  span->caller_series == NONE
                                      ? NO_NAME
                                      : trace_series(trace, span->caller_series)->is.name});
}

/* How many turns came by then. */
static uint32_t count_by(const GArray *turns, int64_t time)
{
    uint32_t low = 0;
    for (uint32_t high = turns->len; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (g_array_index(turns, struct turn, middle).time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t turns_by(struct doings *doings, int64_t time)
{
    sort(doings);
    return count_by(doings->turns, time);
}

void doings_add_sighting(struct doings *doings, int64_t time, uint32_t function)
{
    if (doings->sightings->len == TURN_LIMIT)
        g_array_remove_range(doings->sightings, 0, TURN_LIMIT / 2);
    g_array_insert_vals(doings->sightings, count_by(doings->sightings, time),
                        &(struct turn){time, 0, function}, 1);
}

void doings_forget(struct doings *doings, int64_t time)
{
    uint32_t seen = doings->turns ? count_by(doings->sightings, time) : 0;
    if (seen > 1)
        g_array_remove_range(doings->sightings, 0, seen - 1);
    uint32_t past = doings->turns ? turns_by(doings, time) : 0;
    if (past > 1)
        drop_oldest(doings, past - 1);
}

uint32_t doings_at(struct doings *doings, int64_t time, int64_t *until)
{
    if (!doings->turns)
        return NO_NAME;
    uint32_t past = turns_by(doings, time);
    if (past < doings->turns->len)
        *until = MIN(*until, TURN(doings, past).time);
    return past ? TURN(doings, past - 1).name : NO_NAME;
}

uint32_t doings_function_at(const struct doings *doings, int64_t since, int64_t time,
                            int64_t *until)
{
    if (!doings->turns)
        return NO_NAME;
    uint32_t past = count_by(doings->sightings, time);
    const struct turn *before =
        past ? &g_array_index(doings->sightings, struct turn, past - 1) : NULL;
    const struct turn *after =
        past < doings->sightings->len ? &g_array_index(doings->sightings, struct turn, past) : NULL;
    const struct turn *nearest = before ? before : after;
    if (before && after && (before->time >= since) != (after->time <= *until)) {
        nearest = before->time >= since ? before : after;
        *until = MIN(*until, after->time);
    } else if (before && after) {
        int64_t middle = before->time + (after->time - before->time) / 2;
        nearest = time < middle ? before : after;
        *until = MIN(*until, time < middle ? middle : after->time);
    } else if (after) {
        *until = MIN(*until, after->time);
    }
    return nearest && llabs(nearest->time - time) < SIGHT ? nearest->name : NO_NAME;
}
