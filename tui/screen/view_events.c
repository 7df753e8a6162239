/* The event browser: a Vulkan frame's actions as a tree, and all about the current one. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tui/screen/panels.h"

#define DETAIL_LINES 6
#define BAR_WIDTH 60

/* Draws with one pipeline start folded if they are more than this. */
#define FOLDED_FROM 8

/* How far back a frame that was timed and listed is looked for. */
#define FRAMES_TRIED 32

static struct event *event_at(const struct app *app, uint32_t index)
{
    return &g_array_index(app->events.list->all, struct event, index);
}

static void show(struct app *app, struct events *events)
{
    events_free(app->events.list);
    app->events.list = events;
    uint32_t count = app->events.list->all->len;
    g_free(app->events.folded);
    app->events.folded = g_new0(bool, count + 1);
    for (uint32_t i = 0; i < count; i++)
        app->events.folded[i] = event_at(app, i)->size > FOLDED_FROM &&
                                g_strcmp0(event_at(app, i)->class, "graphics") == 0;
    app->events.current = MIN(app->events.current, MAX(count, 1) - 1);
}

static bool load_frame(struct app *app, uint64_t number)
{
    struct stretch stretch;
    if (app->events.series == NONE ||
        !events_find_frame(app->trace, app->events.series, number, &stretch))
        return false;
    show(app, events_new(app->trace, stretch));
    return true;
}

static bool whole(const struct app *app)
{
    const GArray *all = app->events.list->all;
    bool timed = false;
    for (uint32_t i = 0; i < all->len && !timed; i++)
        timed = event_at(app, i)->depth > 1 && !isnan(event_at(app, i)->time);
    return timed && !event_at(app, 0)->abridged;
}

static void load_latest(struct app *app)
{
    app->events.series = events_series(app->trace);
    if (!load_frame(app, FRAME_LAST))
        return;
    uint64_t last = app->events.list->stretch.frame;
    for (uint64_t back = 1; !whole(app) && back <= FRAMES_TRIED; back++)
        load_frame(app, back < FRAMES_TRIED ? last - back : last);
}

static void enter(struct app *app)
{
    const struct call *call = &app->timeline.call;
    const struct series *frames = frames_chosen_series(app);
    app->events.series = events_series(app->trace);
    app->events.current = 0;
    if (app->previous_view == VIEW_TIMELINE && app->timeline.selected &&
        call->span.kind == SITE_GPU) {
        int64_t submitted = call->span.start - (int64_t)call->wait;
        uint32_t process = trace_lane(app->trace, call->span.lane)->is.process;
        show(app, events_new(app->trace,
                             (struct stretch){process, 0, call->ticket, submitted, submitted + 1}));
        for (uint32_t i = app->events.list->all->len; i--;)
            if (event_at(app, i)->ink == call->span.name &&
                event_at(app, i)->offset == (double)call->wait)
                app->events.current = i;
    } else if (app->previous_view == VIEW_FRAMES && app->frames.selected.number && frames) {
        g_ptr_array_find(app->trace->series, frames, &app->events.series);
        const struct frame *frame = &app->frames.selected;
        struct stretch stretch = {frames->is.process, frame->number, 0, frame->end - frame->length,
                                  frame->end};
        bool spike = frames_among_slowest(frames->frames, frame->number);
        show(app, spike ? events_new_to_blame(app->trace, app->events.series, stretch)
                        : events_new(app->trace, stretch));
        if (app->events.list->stretch.frame != frame->number)
            app_flash(app, "Frame %" PRIu64 " waited for the work of this one.", frame->number);
    } else {
        load_latest(app);
    }
}

/* The events in sight, with `rows.at` on the current one or on the folded one that holds it. */
static GArray *visible_rows(struct app *app)
{
    GArray *rows = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < app->events.list->all->len;
         i += 1 + (app->events.folded[i] ? event_at(app, i)->size : 0)) {
        app->events.rows.at = i <= app->events.current ? (int)rows->len : app->events.rows.at;
        g_array_append_val(rows, i);
    }
    return rows;
}

/* Where the event lies in the GPU's part of the frame. */
static void draw_bar(const struct app *app, struct rect line, const struct event *event,
                     const double range[2])
{
    if (isnan(event->time) || event->ink == NO_NAME || line.width < 1)
        return;
    double scale = line.width / fmax(range[1] - range[0], 1);
    int from = (int)CLAMP((event->offset - range[0]) * scale, 0, line.width - 1);
    double width = event->time * scale;
    draw_fill(
        (struct rect){line.x + from, line.y, (int)CLAMP(round(width), 1, line.width - from), 1},
        draw_ink(trace_name(app->trace, event->ink)),
        width < 0.5 ? glyphs->edge : glyphs->shades[3]);
}

static void draw_tree(struct app *app, struct rect area, const GArray *rows)
{
    double range[2] = {INFINITY, 0};
    for (uint32_t i = 0; i < app->events.list->all->len; i += 1 + event_at(app, i)->size) {
        range[0] = fmin(range[0], event_at(app, i)->offset);
        range[1] = fmax(range[1], event_at(app, i)->offset + event_at(app, i)->time);
    }
    scroll_fit(&app->events.rows, (int)rows->len, area.height);
    for (int row = app->events.rows.top; row < (int)rows->len && area.height; row++) {
        uint32_t index = g_array_index(rows, uint32_t, row);
        const struct event *event = event_at(app, index);
        bool selected = row == app->events.rows.at;
        attr_t style = selected ? styles.selected : styles.plain;
        struct rect line = rect_cut_top(&area, 1);
        struct rect bar = rect_cut_right(&line, MIN(line.width / 4, BAR_WIDTH));
        rect_cut_left(&bar, 1);
        rect_cut_right(&bar, 1);
        draw_bar(app, bar, event, range);
        draw_fill(line, style, " ");
        struct rect time = rect_cut_right(&line, 10);
        if (!isnan(event->time))
            draw_right(&time, style, "%s%s", event->estimated ? "~" : "",
                       draw_time(event->time).text);
        draw_format(&line, selected ? style : styles.faint, "%6.0f ", event->id);
        size_t indent = MIN(strspn(event->line, " "), 2 * (size_t)event->depth);
        rect_cut_left(&line, (int)indent);
        draw_format(&line, selected ? style : styles.faint, "%s ",
                    !event->size                ? " "
                    : app->events.folded[index] ? glyphs->right
                                                : glyphs->falling);
        draw_text(&line, event->size ? style | A_BOLD : style, event->line + indent);
        if (app->events.folded[index])
            draw_format(&line, selected ? style : styles.faint, "  %u events", event->size);
    }
}

static void draw_field(struct rect *area, const char *label, const char *text)
{
    if (!text)
        return;
    struct rect line = rect_cut_top(area, 1);
    draw_format(&line, styles.faint, " %-12s", label);
    draw_text(&line, styles.plain, text);
}

static const char *why_untimed(const struct event *event)
{
    if (g_strcmp0(event->class, "draw") == 0)
        return "not timed: draws=on times each draw";
    if (g_strcmp0(event->class, "barrier") == 0)
        return "not timed";
    return "not timed in this frame: gpu=full times all that can be";
}

static void draw_details(struct rect area, const struct event *event)
{
    draw_rule(&area, "Event %.0f: %s", event->id,
              event->command ? event->command
              : event->class ? event->class
                             : "");
    g_autofree char *time =
        isnan(event->time)
            ? g_strdup(why_untimed(event))
            : g_strdup_printf("%s%s, from %s on, on %s%s%s", event->estimated ? "~" : "",
                              draw_time(event->time).text, draw_time(event->offset).text,
                              event->queue, isnan(event->bytes) ? "" : "; copies ",
                              isnan(event->bytes) ? "" : phrase_bytes(event->bytes).text);
    draw_field(&area, "time", time);
    draw_field(&area, "arguments", event->arguments);
    draw_field(&area, "pipeline", event->pipeline);
    draw_field(&area, "shaders", event->shaders);
    draw_field(&area, "attachments", event->attachments);
    draw_field(&area, "statistics", event->statistics);
}

static void draw(struct app *app, struct rect area)
{
    if (!app->events.list)
        load_latest(app);
    const struct events *events = app->events.list;
    if (!events) {
        draw_rule(&area, "Events");
        app_draw_empty(app, area,
                       "No Vulkan frames yet.\nStart a Vulkan program with `zonetop run`.");
        return;
    }
    const struct stretch *stretch = &events->stretch;
    if (stretch->frame)
        draw_rule(&area, "Frame %" PRIu64 ", %s", stretch->frame,
                  draw_time((double)(stretch->to - stretch->from)).text);
    else
        draw_rule(&area, "Submission %" PRIu64, stretch->ticket);
    if (!events->all->len) {
        app_draw_empty(
            app, area,
            "No Vulkan work of it is held.\nIt had none, has not finished, or is too old.");
        return;
    }
    if (events->omitted)
        draw_line(&area, styles.warning, "%" PRIu64 " events after the first %d are left out",
                  events->omitted, EVENT_LIMIT);
    draw_line(&area, styles.faint, "%s", events->summary);
    g_autoptr(GArray) rows = visible_rows(app);
    draw_details(rect_cut_bottom(&area, MIN(DETAIL_LINES + (area.height > 24), area.height / 2)),
                 event_at(app, g_array_index(rows, uint32_t, app->events.rows.at)));
    draw_tree(app, area, rows);
}

static void step_frame(struct app *app, int direction)
{
    uint64_t number = app->events.list->stretch.frame;
    if (!number)
        load_latest(app);
    else if (!load_frame(app, number + (uint64_t)direction))
        app_flash(app, "No %s frame is held.", direction < 0 ? "earlier" : "later");
}

/* Left folds an event, or goes to the one that holds it. */
static void fold(struct app *app, uint32_t index, bool folded)
{
    uint32_t parent = index;
    while (parent && event_at(app, parent)->depth >= event_at(app, index)->depth)
        parent--;
    bool upwards = folded && (app->events.folded[index] || !event_at(app, index)->size);
    app->events.current = upwards && event_at(app, index)->depth ? parent : index;
    app->events.folded[index] = folded && event_at(app, index)->size;
}

static void show_on_timeline(struct app *app, uint32_t index)
{
    while (index && isnan(event_at(app, index)->time))
        index--;
    const struct event *event = event_at(app, index);
    struct call_query query = {.lane = event->lane,
                               .depth = (uint32_t)event->depth,
                               .time = app->events.list->stretch.from + (int64_t)event->offset};
    app_show(app, VIEW_TIMELINE);
    if (timeline_select(app, query))
        timeline_fit(app);
}

static bool handle(struct app *app, enum request request)
{
    if (!app->events.list)
        return false;
    if (request == REQUEST_PREVIOUS_FRAME || request == REQUEST_NEXT_FRAME) {
        step_frame(app, request == REQUEST_NEXT_FRAME ? 1 : -1);
        return true;
    }
    g_autoptr(GArray) rows = visible_rows(app);
    if (!rows->len)
        return false;
    uint32_t index = g_array_index(rows, uint32_t, app->events.rows.at);
    if (request == REQUEST_LEFT || request == REQUEST_RIGHT)
        fold(app, index, request == REQUEST_LEFT);
    else if (request == REQUEST_OPEN)
        show_on_timeline(app, index);
    else if (scroll_handle(&app->events.rows, request, (int)rows->len))
        app->events.current = g_array_index(rows, uint32_t, app->events.rows.at);
    else
        return false;
    return true;
}

const struct view events_view = {
    .title = "Events", .digit = 'e', .enter = enter, .draw = draw, .handle = handle};
