#include "tui/screen/lanes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DEFAULT_SPAN (100 * MILLISECOND)
#define NARROWEST_SPAN 20
#define TICK_SPACING 14
#define CAPTION_WIDTH 22
#define LOOK_BACK_CELLS 64

/* A lane that has been empty for this long before the range makes way for others. */
#define IDLE_TIME (10 * SECOND)

/* The least of 1, 2, 5, 10, 20... that is at least `value`. */
static int64_t round_up_nicely(double value)
{
    double power = pow(10, floor(log10(CLAMP(value, 1, 1e17))));
    return (int64_t)(power * (value <= power       ? 1
                              : value <= 2 * power ? 2
                              : value <= 5 * power ? 5
                                                   : 10));
}

int64_t lanes_span(const struct app *app)
{
    if (app->timeline.span)
        return app->timeline.span;
    double frame =
        app->stats->frames->len ? g_array_index(app->stats->frames, struct row, 0).median : NAN;
    return isnan(frame) ? DEFAULT_SPAN : round_up_nicely(fmax(2.2 * frame, MILLISECOND));
}

int64_t lanes_end(const struct app *app)
{
    return app->timeline.end ? app->timeline.end : app->now;
}

static int64_t whole_span(const struct app *app)
{
    return MAX(app->now - app->trace->is.start, NARROWEST_SPAN);
}

void lanes_look_at(struct app *app, int64_t middle, int64_t span)
{
    app->paused = true;
    app->now = MAX(app->now, MIN(middle, app->trace->is.end));
    app->timeline.span = span = CLAMP(span, NARROWEST_SPAN, MAX(whole_span(app), lanes_span(app)));
    app->timeline.end = MIN(MAX(middle + span / 2, app->trace->is.start + span), app->now);
}

/* Around the selected call if it is in sight, else the present while following, else the middle. */
static void zoom(struct app *app, double factor)
{
    int64_t span = lanes_span(app);
    int64_t end = lanes_end(app);
    int64_t wanted = CLAMP((int64_t)((double)span * factor), NARROWEST_SPAN,
                           MAX(whole_span(app), MAX(span, SECOND)));
    const struct span *call = &app->timeline.call.span;
    int64_t middle = end - span / 2;
    if (app->timeline.selected && call->end >= end - span && call->start <= end)
        middle = CLAMP(middle, call->start, call->end);
    if (app_live(app) && !app->paused)
        app->timeline.span = wanted;
    else
        lanes_look_at(app, middle, wanted);
}

bool lanes_handle(struct app *app, enum request request)
{
    int64_t span = lanes_span(app);
    if (!app->trace->is.start)
        return false;
    if (request == REQUEST_ZOOM_IN || request == REQUEST_ZOOM_OUT) {
        zoom(app, request == REQUEST_ZOOM_IN ? 0.5 : 2);
    } else if (request == REQUEST_PAN_LEFT || request == REQUEST_PAN_RIGHT) {
        lanes_look_at(app,
                      lanes_end(app) - span / 2 + (request == REQUEST_PAN_LEFT ? -span : span) / 4,
                      span);
    } else if (request == REQUEST_WHOLE_RUN) {
        app->timeline.span = whole_span(app);
        app->timeline.end = 0;
    } else {
        return false;
    }
    return true;
}

static int compare_lanes(const void *left, const void *right, void *trace)
{
    const struct lane *a = trace_lane(trace, *(const uint32_t *)left);
    const struct lane *b = trace_lane(trace, *(const uint32_t *)right);
    if (a->is.process != b->is.process)
        return a->is.process < b->is.process ? -1 : 1;
    if (a->is.kind != b->is.kind)
        return a->is.kind < b->is.kind ? -1 : 1;
    return (a->is.tid > b->is.tid) - (a->is.tid < b->is.tid);
}

bool lanes_row_is_extra(const struct trace *trace, const struct lane_row *row)
{
    const struct lane *lane = trace_lane(trace, row->lane);
    return row->depth >= (lane->is.kind == LANE_PLOT ? 1 : lane->is.rows);
}

/* A plot has a second line for its chart, and a queue of plain items one for captions. */
static uint32_t lane_height(const struct lane *lane, uint32_t deepest)
{
    if (lane->is.kind == LANE_PLOT)
        return deepest == DEPTH_LIMIT ? 2 : 1;
    return MIN(lane->is.kind == LANE_QUEUE ? MAX(lane->is.rows, 2) : lane->is.rows, deepest);
}

/* With too many threads for the room, the last ones make way for the GPU's queues. */
static void keep_what_fits(const struct trace *trace, GArray *order, int height)
{
    const enum lane_kind expendable[] = {LANE_PLOT, LANE_SPANS, LANE_THREAD};
    for (size_t pass = 0; pass < G_N_ELEMENTS(expendable); pass++)
        for (uint32_t i = order->len;
             i-- > (pass ? (uint32_t)height / 2 : 0) && (int)order->len > height;)
            if (trace_lane(trace, g_array_index(order, uint32_t, i))->is.kind == expendable[pass])
                g_array_remove_index(order, i);
}

GArray *lanes_rows(const struct app *app, int height)
{
    const struct trace *trace = app->trace;
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    int64_t since = lanes_end(app) - lanes_span(app) - IDLE_TIME;
    for (uint32_t index = 0; index < trace->lanes->len; index++) {
        const struct lane *lane = trace_lane(trace, index);
        if (lane->is.rows && lane->is.last >= since && (!height || lane->is.kind != LANE_FRAMES))
            g_array_append_val(order, index);
    }
    g_array_sort_with_data(order, compare_lanes, app->trace);
    if (height)
        keep_what_fits(trace, order, height);

    GArray *rows = g_array_new(false, false, sizeof(struct lane_row));
    for (uint32_t deepest = height ? MIN((uint32_t)height, DEPTH_LIMIT - 1) : DEPTH_LIMIT;;
         deepest--) {
        g_array_set_size(rows, 0);
        for (uint32_t i = 0; i < order->len; i++) {
            struct lane_row row = {.lane = g_array_index(order, uint32_t, i)};
            const struct lane *lane = trace_lane(trace, row.lane);
            row.height = lane_height(lane, deepest);
            /* Short of room, a queue's command buffers say the least. */
            uint32_t skipped = lane->is.kind == LANE_QUEUE && lane->is.rows > row.height;
            for (uint32_t line = 0; line < row.height; row.depth = ++line + skipped)
                g_array_append_val(rows, row);
        }
        if (!height || (int)rows->len <= height || deepest == 1)
            return rows;
    }
}

/* Ticks fall on round numbers, which need no trailing zeros. */
static struct phrase tick_time(int64_t time)
{
    const char *units[] = {"ns", glyphs->spelling == SPELL_UNICODE ? "µs" : "us", "ms", "s"};
    struct phrase phrase = {"0"};
    int unit = time ? MIN((int)log10((double)time) / 3, 3) : 0;
    if (time)
        g_snprintf(phrase.text, sizeof phrase.text, "%g %s", (double)time / pow(1000, unit),
                   units[unit]);
    return phrase;
}

/* Live, the axis counts back from the present. Otherwise it counts from its own first tick, whose
 * time since the start of the run is given in full. */
static void draw_axis(const struct app *app, struct rect line, struct rect label,
                      const struct picture *picture)
{
    bool following = app_live(app) && !app->paused;
    int64_t step = round_up_nicely(picture->cell_time * TICK_SPACING);
    int64_t origin = following ? lanes_end(app) : app->trace->is.start;
    int64_t first = (int64_t)ceil((double)(picture->from - origin) / (double)step) * step;
    bool relative = !following && llabs(first) >= 100 * step;
    draw_rule(&label, "%s", picture->exact ? "Timeline" : "Coarse");
    draw_fill(line, styles.faint, glyphs->rule);
    int free_from = 0;
    for (int64_t tick = first;; tick += step) {
        int x = (int)((double)(origin + tick - picture->from) / picture->cell_time);
        if (x >= line.width)
            break;
        if (x < free_from)
            continue;
        struct rect place = {line.x + x, line.y, line.width - x, 1};
        int64_t shown = relative ? tick - first : tick;
        g_autofree char *text =
            relative && tick == first
                ? g_strdup_printf("%.*f s", (int)fmax(9 - floor(log10((double)step)), 0),
                                  (double)tick / SECOND)
                : g_strdup_printf("%s%s",
                                  shown < 0  ? "-"
                                  : relative ? "+"
                                             : "",
                                  tick_time(llabs(shown)).text);
        draw_text(&place, styles.faint, glyphs->tick);
        if (g_utf8_strlen(text, -1) + 1 <= place.width)
            draw_format(&place, styles.faint,
                        place.width > g_utf8_strlen(text, -1) + 1 ? " %s " : " %s", text);
        free_from = place.x - line.x;
    }
}

/* Draws one long call, or one cell of short ones. Returns the cells used. */
static int draw_cells(const struct app *app, struct rect line, const struct cell *cells,
                      bool frames)
{
    const struct name *name = trace_name(app->trace, cells->name);
    if (!cells->single) {
        draw_glyph(line.x, line.y, draw_ink(name),
                   glyphs->shades[(int)fminf(cells->busy * 3.2F, 3)]);
        return 1;
    }
    int width = 1;
    while (width < line.width && cells[width].single && !cells[width].first &&
           cells[width].name == cells->name)
        width++;
    struct rect bar = rect_cut_left(&line, width);
    attr_t style = draw_ground(name);
    draw_fill(bar, style, " ");
    if (cells->first)
        draw_text(&bar, style, cells->untimed || cells->estimated ? "~" : glyphs->edge);
    g_autofree char *label =
        frames ? g_strdup(draw_time((double)cells->length).text) : name_brief(name);
    if (bar.width > 1)
        draw_text(&bar, style, label);
    if (!frames && !cells->untimed && !cells->open && bar.width > 10)
        draw_format(&bar, style, "  %s%s", cells->estimated ? "~" : "",
                    draw_time((double)cells->length).text);
    return width;
}

/* Kernels are mostly too short for their names, so the longest in each stretch is named below. */
static void draw_captions(const struct app *app, struct rect line, const struct cell *cells)
{
    uint32_t named[2] = {NO_NAME, NO_NAME}; /* the last two, which are not repeated */
    for (int x = 0; x < line.width;) {
        int best = -1;
        for (int i = x; i < MIN(x + CAPTION_WIDTH / 3, line.width); i++)
            if (cells[i].name != NO_NAME && cells[i].name != named[0] &&
                cells[i].name != named[1] && (best < 0 || cells[i].length > cells[best].length))
                best = i;
        if (best < 0) {
            x++;
            continue;
        }
        int end = best + 1;
        while (end < line.width && cells[best].single && cells[end].single && !cells[end].first)
            end++;
        if (end - best > CAPTION_WIDTH / 2) {
            x = end;
            continue;
        }
        const struct name *name = trace_name(app->trace, cells[best].name);
        g_autofree char *brief = name_brief(name);
        struct rect place = {line.x + best, line.y, MIN(CAPTION_WIDTH, line.width - best), 1};
        draw_format(&place, draw_ink(name), "%s%s", glyphs->edge, brief);
        x = place.x - line.x + 1;
        named[1] = named[0];
        named[0] = cells[best].name;
    }
}

static void draw_calls(const struct app *app, struct rect line, const struct cell *cells,
                       bool frames)
{
    while (line.width) {
        int used = cells->name == NO_NAME ? 1 : draw_cells(app, line, cells, frames);
        rect_cut_left(&line, used);
        cells += used;
    }
}

/* A plot's last point before the picture begins. It has no name if that is not known. */
static struct cell point_before(const struct app *app, const struct picture *picture, uint32_t lane)
{
    struct cell cells[LOOK_BACK_CELLS];
    struct picture earlier;
    picture_take(&earlier, app->trace, picture->from - IDLE_TIME, picture->from, LOOK_BACK_CELLS);
    picture_row(&earlier, lane, 0, cells);
    picture_free(&earlier);
    int x = LOOK_BACK_CELLS - 1;
    while (x && cells[x].name == NO_NAME)
        x--;
    return cells[x].low == cells[x].high ? cells[x]
                                         : (struct cell){.name = NO_NAME, .low = NAN, .high = NAN};
}

static void draw_plot(const struct app *app, struct rect chart, const struct cell *cells)
{
    double low = NAN;
    double high = NAN;
    for (int x = 0; x < chart.width; x++) {
        low = fmin(low, cells[x].low);
        high = fmax(high, cells[x].high);
    }
    /* A value holds until the next point. */
    const struct cell *held = NULL;
    for (int x = 0; x < chart.width; x++) {
        held = cells[x].name == NO_NAME ? held : &cells[x];
        if (held)
            draw_column(chart, x, high > low ? (held->high - low) / (high - low) : 0.5,
                        draw_ink(trace_name(app->trace, held->name)));
    }
    if (held && high > low)
        draw_format(&chart, styles.faint, "%s to %s ", phrase_value(low).text,
                    phrase_value(high).text);
    else if (held)
        draw_format(&chart, styles.faint, "%s ", phrase_value(low).text);
}

static void mark_selection(const struct app *app, struct rect line, const struct picture *picture)
{
    const struct span *call = &app->timeline.call.span;
    double start = (double)(call->start - picture->from) / picture->cell_time;
    double end = (double)(call->end - picture->from) / picture->cell_time;
    double margin = end - start >= 1 ? 0.5 : 0;
    int first = (int)CLAMP(floor(start + margin), -1, line.width);
    int last = (int)CLAMP(floor(end - margin), -1, line.width - 1);
    first = MAX(first, 0);
    if (last >= first && !margin)
        draw_glyph(line.x + first, line.y, styles.strong, glyphs->shades[3]);
    else if (last >= first)
        mvchgat(line.y, line.x + first, last - first + 1, A_REVERSE | A_BOLD | A_UNDERLINE, 0,
                NULL);
}

static void draw_label(const struct app *app, struct rect label, const struct lane_row *row,
                       bool named, bool cursor, bool estimated)
{
    const struct lane *lane = trace_lane(app->trace, row->lane);
    draw_text(&label, styles.accent, cursor ? glyphs->right : " ");
    struct rect mark = rect_cut_right(&label, 1);
    draw_text(&mark, styles.faint, estimated ? "~" : "");
    /* A thread that was never named has its process's name, like all its siblings. */
    const struct process *process = trace_process(app->trace, lane->is.process);
    if (named && lane->is.kind == LANE_THREAD && strcmp(lane->name, process->name) == 0)
        draw_right(&label, styles.faint, " %" PRIu64, lane->is.tid);
    else if (named && app->stats->processes->len > 1)
        draw_right(&label, styles.faint, " %" PRId64, process->is.pid);
    if (named)
        draw_text(&label,
                  lane->is.kind == LANE_QUEUE    ? styles.accent
                  : lane->is.kind == LANE_THREAD ? styles.strong
                                                 : styles.faint,
                  lane->name);
}

void lanes_draw(const struct app *app, struct rect area, const GArray *rows, int top, int cursor)
{
    struct rect labels = rect_cut_left(&area, (area.width >= 120 ? 15 : 12) +
                                                  (app->stats->processes->len > 1 ? 6 : 0));
    struct picture picture;
    picture_take(&picture, app->trace, lanes_end(app) - lanes_span(app), lanes_end(app),
                 area.width);
    draw_axis(app, rect_cut_top(&area, 1), rect_cut_top(&labels, 1), &picture);

    g_autofree struct cell *cells = g_new(struct cell, area.width + 1);
    for (int i = top; i < (int)rows->len && area.height; i++) {
        const struct lane_row *row = &g_array_index(rows, struct lane_row, i);
        enum lane_kind kind = trace_lane(app->trace, row->lane)->is.kind;
        bool extra = lanes_row_is_extra(app->trace, row);
        picture_row(&picture, row->lane, extra ? 0 : row->depth, cells);
        bool estimated = false;
        for (int x = 0; x < area.width && !row->depth; x++)
            estimated |= cells[x].estimated;
        bool first = i == top || !row->depth; /* of its lane's rows in sight */
        draw_label(app, rect_cut_top(&labels, 1), row, first, i == cursor, estimated);
        if (kind == LANE_PLOT && first) {
            if (cells->name == NO_NAME)
                *cells = point_before(app, &picture, row->lane);
            int height = MIN((int)(row->height - row->depth), area.height);
            draw_plot(app, (struct rect){area.x, area.y, area.width, height}, cells);
        }
        struct rect line = rect_cut_top(&area, 1);
        if (kind == LANE_QUEUE && extra)
            draw_captions(app, line, cells);
        else if (kind != LANE_PLOT)
            draw_calls(app, line, cells, kind == LANE_FRAMES);
        const struct span *call = &app->timeline.call.span;
        if (app->timeline.selected && call->lane == row->lane && call->depth == row->depth)
            mark_selection(app, line, &picture);
    }
    picture_free(&picture);
}
