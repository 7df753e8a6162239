/* The timeline at full size, with a row cursor, a selected call and its details. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tui/screen/lanes.h"
#include "tui/screen/panels.h"

#define DETAIL_LINES 4

static void append_work(GString *text, const struct call *call)
{
    const struct shape *shape = &call->shape;
    const struct span *span = &call->span;
    g_autofree char *grid = gpu_stats_extent(shape->grid);
    g_autofree char *block = gpu_stats_extent(shape->block);
    if (shape->block)
        g_string_append_printf(
            text, "   grid %s   block %s   %" PRIu64 " registers   %s shared   occupancy %s", grid,
            block, shape->registers, phrase_bytes((double)shape->shared).text,
            phrase_share(shape->occupancy ? (double)shape->occupancy / 1e6 : NAN).text);
    if (call->bytes && span->end > span->start)
        g_string_append_printf(
            text, "   %s at %s%s/s", phrase_bytes((double)call->bytes).text,
            span->estimated ? "~" : "",
            phrase_bytes((double)call->bytes * SECOND / (double)(span->end - span->start)).text);
}

static void append_launch(GString *text, const struct app *app, const struct call *call)
{
    uint32_t launcher = trace_thread_lane(
        app->trace, trace_lane(app->trace, call->span.lane)->is.process, call->tid);
    g_string_append_printf(text, "   queued %s%s", call->span.estimated ? "~" : "",
                           draw_time((double)call->wait).text);
    if (launcher != NONE)
        g_string_append_printf(text, "   launched by %s", trace_lane(app->trace, launcher)->name);
    if (call->origin != NO_NAME)
        g_string_append_printf(text, " in %s", trace_name(app->trace, call->origin)->text);
}

static void draw_details(const struct app *app, struct rect area)
{
    const struct call *call = &app->timeline.call;
    const struct span *span = &call->span;
    const struct name *name = trace_name(app->trace, span->name);
    const struct lane *lane = trace_lane(app->trace, span->lane);
    g_autofree char *brief = name_brief(name);
    draw_rule(&area, "%s", brief);

    g_autoptr(GString) when = g_string_new(NULL);
    if (span->kind == SITE_PLOT)
        g_string_append_printf(when, "value %.15g", span->value);
    else if (!span->weight)
        g_string_append(when, "not timed: it began unwatched, or was not sampled");
    else if (span->estimated)
        g_string_append_printf(
            when, "took ~%s, %s", draw_time((double)(span->end - span->start)).text,
            call->flags & GPU_INFERRED ? "going by others like it" : "as a sample");
    else
        g_string_append_printf(
            when, "%s %s (%" PRId64 " ns)", span->ended ? "took" : "still open after",
            draw_time((double)(span->end - span->start)).text, span->end - span->start);
    g_string_append_printf(when, "   at %.9f s",
                           (double)(span->start - app->trace->is.start) / SECOND);
    if (span->weight > 1)
        g_string_append_printf(when, "   1 call in %u is timed", span->weight);
    draw_line(&area, styles.plain, "%s", when->str);

    g_autoptr(GString) where = g_string_new(NULL);
    g_string_append_printf(where, "%s, pid %" PRId64, lane->name,
                           trace_process(app->trace, lane->is.process)->is.pid);
    if (call->tid && span->kind != SITE_GPU)
        g_string_append_printf(where, ", thread %" PRIu64, call->tid);
    if (span->caller_series != NONE)
        g_string_append_printf(
            where, "   inside %s",
            trace_name(app->trace, trace_series(app->trace, span->caller_series)->is.name)->text);
    if (span->kind == SITE_GPU)
        append_launch(where, app, call);
    g_string_append_printf(where, "   %.*s", (int)strcspn(name->places, "\n"), name->places);
    draw_line(&area, styles.plain, "%s", where->str);
    g_autoptr(GString) work = g_string_new(NULL);
    append_work(work, call);
    if (work->len)
        draw_line(&area, styles.plain, "%s", g_strchug(work->str));
    if (*call->notes)
        draw_line(&area, styles.strong, "noted: %s", call->notes);
    else if (strcmp(brief, name->text) != 0)
        draw_line(&area, styles.faint, "%s", name->text);
}

/* The cursor stays with its lane as others come and go. */
static GArray *rows_with_cursor(struct app *app)
{
    GArray *rows = lanes_rows(app, 0);
    for (uint32_t i = 0; i < rows->len; i++) {
        const struct lane_row *row = &g_array_index(rows, struct lane_row, i);
        if (row->lane == app->timeline.lane && row->depth == app->timeline.depth)
            app->timeline.rows.at = (int)i;
    }
    return rows;
}

static void draw(struct app *app, struct rect area)
{
    g_autoptr(GArray) rows = rows_with_cursor(app);
    if (!rows->len) {
        draw_rule(&area, "Timeline");
        app_draw_empty(app, area, "Nothing was recorded around this time.\n" ZONE_ADVICE);
        return;
    }
    int lines = DETAIL_LINES + (app->timeline.call.span.kind == SITE_GPU);
    if (app->timeline.selected)
        draw_details(app, rect_cut_bottom(&area, MIN(lines, area.height - 3)));
    scroll_fit(&app->timeline.rows, (int)rows->len, area.height - 1);
    lanes_draw(app, area, rows, app->timeline.rows.top, app->timeline.rows.at);
}

bool timeline_select(struct app *app, struct call_query query)
{
    struct call call;
    if (!timeline_find(app->trace, &query, &call))
        return false;
    app->timeline.selected = true;
    app->timeline.call = call;
    app->timeline.lane = call.span.lane;
    app->timeline.depth = call.span.depth;
    int64_t span = lanes_span(app);
    int64_t end = lanes_end(app);
    bool in_sight = call.span.end > end - span && call.span.start < end;
    lanes_look_at(app,
                  in_sight ? end - span / 2
                           : call.span.start + MIN(call.span.end - call.span.start, span / 2) / 2,
                  span);
    return true;
}

void timeline_fit(struct app *app)
{
    const struct span *call = &app->timeline.call.span;
    int64_t length = call->end - call->start;
    app->now = MAX(app->now, call->end);
    lanes_look_at(app, call->start + length / 2, length + length / 4);
}

/* The middle of the selected call's visible part, or of the range. */
static int64_t focus(const struct app *app)
{
    int64_t to = lanes_end(app);
    int64_t from = to - lanes_span(app);
    const struct span *call = &app->timeline.call.span;
    if (app->timeline.selected && call->end >= from && call->start <= to) {
        from = MAX(from, call->start);
        to = MIN(to, call->end);
    }
    return from + (to - from) / 2;
}

/* Selects the call at the focus in the cursor's row, or else the nearest one in sight. */
static bool select_near(struct app *app)
{
    struct call_query query = {.lane = app->timeline.lane,
                               .depth = app->timeline.depth,
                               .time = focus(app),
                               .backwards = true};
    struct call before;
    struct call after;
    bool has_before = timeline_find(app->trace, &query, &before) &&
                      before.span.end >= lanes_end(app) - lanes_span(app);
    query.backwards = false;
    bool has_after =
        timeline_find(app->trace, &query, &after) && after.span.start <= lanes_end(app);
    query.backwards =
        has_before && (!has_after || query.time - before.span.end <= after.span.start - query.time);
    return app->timeline.selected = (has_before || has_after) && timeline_select(app, query);
}

static bool move_cursor(struct app *app, enum request request)
{
    g_autoptr(GArray) rows = rows_with_cursor(app);
    struct scroll *scroll = &app->timeline.rows;
    bool moved = scroll_handle(scroll, request, (int)rows->len);
    if (rows->len) {
        const struct lane_row *row = &g_array_index(rows, struct lane_row, scroll->at);
        if (lanes_row_is_extra(app->trace, row))
            row += request == REQUEST_DOWN && scroll->at + 1 < (int)rows->len ? 1 : -1;
        app->timeline.lane = row->lane;
        app->timeline.depth = row->depth;
    }
    if (moved && app->timeline.selected)
        select_near(app);
    return moved;
}

static void step(struct app *app, bool backwards, const char *text)
{
    int64_t from = app->timeline.selected ? app->timeline.call.span.start + (backwards ? -1 : 1)
                   : text                 ? lanes_end(app) - (backwards ? 0 : lanes_span(app))
                                          : focus(app);
    struct call_query query = {.lane = text ? NONE : app->timeline.lane,
                               .depth = app->timeline.depth,
                               .text = text,
                               .time = from,
                               .backwards = backwards};
    if (timeline_select(app, query))
        return;
    if (!text) {
        app_flash(app, "No %s call in this row.", backwards ? "earlier" : "later");
        return;
    }
    /* A new search that finds nothing ahead wants the latest match; n and N wrap around. */
    query.backwards = backwards || !app->timeline.selected;
    query.time = query.backwards ? INT64_MAX : INT64_MIN;
    if (!timeline_select(app, query))
        app_flash(app, "No call matches '%s'.", text);
}

static void open_selection(struct app *app)
{
    const struct span *call = &app->timeline.call.span;
    if (!app->timeline.selected) {
        if (!select_near(app))
            app_flash(app, "Nothing in this row is in sight; , and . step to its calls.");
    } else if (call->kind == SITE_ZONE || call->kind == SITE_GPU) {
        zones_open(app, call->name);
    }
}

/* A zone that was not timed is not on the timeline, so the nearest one around it is taken. */
static void select_origin(struct app *app)
{
    struct call item = app->timeline.call;
    if (!app->timeline.selected || item.span.kind != SITE_GPU) {
        app_flash(app, "Select some GPU work first, with , and .");
        return;
    }
    struct call_query query = {
        .lane = trace_thread_lane(app->trace, trace_lane(app->trace, item.span.lane)->is.process,
                                  item.tid),
        .time = item.span.start - (int64_t)item.wait,
        .backwards = true};
    for (query.depth = item.origin_depth; query.lane != NONE && query.depth--;) {
        struct call zone;
        if (timeline_find(app->trace, &query, &zone) && zone.span.end >= query.time &&
            timeline_select(app, query))
            return;
    }
    app_flash(app, item.origin_depth ? "That call of its zone was not timed, or is no longer held."
                                     : "It was launched outside any zone.");
}

static bool handle(struct app *app, enum request request)
{
    if (request == REQUEST_FIRST || request == REQUEST_LAST) {
        lanes_look_at(app, request == REQUEST_FIRST ? app->trace->is.start : app->trace->is.end,
                      lanes_span(app));
        return true;
    }
    if (move_cursor(app, request) || lanes_handle(app, request))
        return true;
    bool had_selection = app->timeline.selected;
    switch (request) {
    case REQUEST_LEFT:
    case REQUEST_RIGHT:
        if (app->timeline.lane != NONE && (had_selection || !select_near(app)))
            step(app, request == REQUEST_LEFT, NULL);
        return true;
    case REQUEST_SEARCH:
        app->timeline.selected = false;
        app_prompt(app, "Search:", app->timeline.search, REQUEST_NEXT_MATCH);
        return true;
    case REQUEST_NEXT_MATCH:
    case REQUEST_PREVIOUS_MATCH:
        if (*app->timeline.search)
            step(app, request == REQUEST_PREVIOUS_MATCH, app->timeline.search);
        return true;
    case REQUEST_OPEN:
    case REQUEST_FIT:
        if (app->timeline.lane != NONE && (request == REQUEST_OPEN || !had_selection))
            open_selection(app);
        if (request == REQUEST_FIT && app->timeline.selected)
            timeline_fit(app);
        return true;
    case REQUEST_ORIGIN:
        select_origin(app);
        return true;
    case REQUEST_BACK:
        app->timeline.selected = false;
        return had_selection;
    default:
        return false;
    }
}

const struct view timeline_view = {
    .title = "Timeline", .digit = '2', .draw = draw, .handle = handle};
