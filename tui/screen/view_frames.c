/* Frame times: a table of the series, a bar for each recent frame, and the slowest ever. */
#include <inttypes.h>
#include <math.h>

#include "tui/screen/grid.h"
#include "tui/screen/lanes.h"
#include "tui/screen/panels.h"

/* A frame this many times the median stands out. */
#define SLOW 1.5

/* It counts round those that have frames. */
const struct series *frames_chosen_series(const struct app *app)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (uint32_t index = 0; app->trace->is.frame_series && index < app->trace->series->len;
         index++) {
        struct series *series = trace_series(app->trace, index);
        if (series->frames && series->frames->count)
            g_ptr_array_add(all, series);
    }
    int count = (int)all->len;
    return count ? all->pdata[(app->frames.series % count + count) % count] : NULL;
}

static const struct row *series_row(const struct app *app, const struct series *series)
{
    for (uint32_t i = 0; i < app->stats->frames->len; i++)
        if (g_array_index(app->stats->frames, struct row, i).index == series->is.name)
            return &g_array_index(app->stats->frames, struct row, i);
    return NULL;
}

/* The number of the last frame that had ended by the time shown. */
static uint64_t latest_frame(const struct app *app, const struct frames *frames)
{
    uint64_t number = frames->count;
    while (app->paused && frames_get(frames, number - 1) &&
           frames_get(frames, number)->end > app->now)
        number--;
    return number;
}

static void draw_bars(const struct app *app, struct rect chart, const struct frames *frames,
                      double median)
{
    uint64_t last = latest_frame(app, frames);
    uint64_t selected = app->frames.selected.number;
    if (frames_get(frames, selected) && selected + (uint64_t)chart.width <= last)
        last = selected + (uint64_t)chart.width / 2;
    double tallest = fmax(2 * median, 1);
    for (int age = 0; age < chart.width && frames_get(frames, last - (uint64_t)age); age++)
        tallest = fmax(tallest, (double)frames_get(frames, last - (uint64_t)age)->length);
    for (int age = 0; age < chart.width && frames_get(frames, last - (uint64_t)age); age++) {
        const struct frame *frame = frames_get(frames, last - (uint64_t)age);
        attr_t style = (double)frame->length > SLOW * median ? styles.slow : styles.good & ~A_BOLD;
        if (frame->number == selected)
            draw_fill((struct rect){chart.x + chart.width - 1 - age, chart.y, 1, chart.height},
                      styles.faint, glyphs->bar);
        draw_column(chart, chart.width - 1 - age, (double)frame->length / tallest,
                    frame->number == selected ? styles.strong : style);
    }
    if (chart.height > 3)
        draw_format(&chart, styles.faint, "%s ", draw_time(tallest).text);
}

void frames_draw_chart(struct app *app, struct rect area)
{
    const struct series *series = frames_chosen_series(app);
    if (!series)
        return;
    const struct row *row = series_row(app, series);
    g_autofree char *whose =
        app->stats->processes->len > 1
            ? g_strdup_printf(", pid %" PRId64,
                              trace_process(app->trace, series->is.process)->is.pid)
            : g_strdup("");
    draw_rule(&area, "Frames: %s%s   p50 %s   p99 %s",
              trace_name(app->trace, series->is.name)->text, whose,
              draw_time(row ? row->median : NAN).text, draw_time(row ? row->p99 : NAN).text);
    rect_cut_left(&area, 1);
    rect_cut_right(&area, 1);
    draw_bars(app, area, series->frames, row ? row->median : NAN);
}

static void draw_frame(const struct app *app, struct rect *area, const struct frame *frame,
                       bool selected)
{
    struct rect line = rect_cut_top(area, 1);
    attr_t style = selected ? styles.selected : styles.plain;
    draw_fill(line, style, " ");
    struct rect length = rect_cut_left(&line, 10);
    draw_right(&length, style | A_BOLD, "%s", draw_time((double)frame->length).text);
    draw_format(&line, style, "   frame %-8" PRIu64 " at %s, %.3f s into the run", frame->number,
                phrase_local_time(frame->end + app->trace->is.epoch, "%T").text,
                (double)(frame->end - frame->length - app->trace->is.start) / SECOND);
}

static void draw(struct app *app, struct rect area)
{
    const struct series *series = frames_chosen_series(app);
    draw_rule(&area, "Series, %s", app_window(app).text);
    if (!series) {
        app_draw_empty(app, area,
                       "No frames yet.\nCall ZT_FRAME() at the end of each frame or step, or "
                       "ZT_FRAME_NAMED(\"name\").\nWith frame=auto, a step that repeats in NVTX "
                       "ranges or GPU launches is found.");
        return;
    }
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    struct scroll scroll = {0};
    for (uint32_t i = 0; i < app->stats->frames->len; i++) {
        g_ptr_array_add(rows, &g_array_index(app->stats->frames, struct row, i));
        scroll.at = rows->pdata[i] == series_row(app, series) ? (int)i : scroll.at;
    }
    grid_draw(&(struct grid){.table = &tables[TYPE_FRAME],
                             .rows = rows,
                             .scroll = &scroll,
                             .show_selection = rows->len > 1,
                             .rank_limit = 9},
              rect_cut_top(&area, MIN((int)rows->len, area.height / 4) + 1));

    struct rect list = rect_cut_bottom(&area, MIN(FRAMES_SLOWEST + 1, area.height * 2 / 5));
    if (app->frames.selected.number && !app->frames.slow) {
        struct rect line = rect_cut_bottom(&area, 1);
        draw_frame(app, &line, &app->frames.selected, true);
    }
    frames_draw_chart(app, area);
    draw_rule(&list, "Slowest of the whole run");
    const struct frame *slowest = series->frames->slowest;
    for (int i = MAX(app->frames.slow - list.height, 0);
         i < FRAMES_SLOWEST && slowest[i].length && list.height; i++)
        draw_frame(app, &list, &slowest[i], i + 1 == app->frames.slow);
}

static void step(struct app *app, const struct frames *frames, int direction)
{
    uint64_t number = app->frames.selected.number + (uint64_t)direction;
    if (!frames_get(frames, app->frames.selected.number))
        number = latest_frame(app, frames);
    app->paused = true;
    app->frames.slow = 0;
    if (frames_get(frames, number) && number <= latest_frame(app, frames))
        app->frames.selected = *frames_get(frames, number);
}

static void choose_slow(struct app *app, const struct frames *frames, int direction)
{
    int place = CLAMP(app->frames.slow + direction, 1, FRAMES_SLOWEST);
    if (!frames->slowest[place - 1].length)
        return;
    app->frames.slow = place;
    app->frames.selected = frames->slowest[place - 1];
}

/* With no frame selected, the slowest is what one would want to see. */
static void show_on_timeline(struct app *app, const struct series *series)
{
    struct frame frame =
        app->frames.selected.number ? app->frames.selected : series->frames->slowest[0];
    app_show(app, VIEW_TIMELINE);
    app->now = MAX(app->now, frame.end);
    lanes_look_at(app, frame.end - frame.length / 2, frame.length + frame.length / 4);
    app->timeline.selected = false;
    app->timeline.lane = series->is.lane;
    app->timeline.depth = 0;
}

static bool handle(struct app *app, enum request request)
{
    const struct series *series = frames_chosen_series(app);
    bool switching = request == REQUEST_PREVIOUS_COLUMN || request == REQUEST_NEXT_COLUMN;
    if (!series)
        return false;
    if (request == REQUEST_LEFT || request == REQUEST_RIGHT) {
        step(app, series->frames, request == REQUEST_LEFT ? -1 : 1);
    } else if (request == REQUEST_UP || request == REQUEST_DOWN) {
        choose_slow(app, series->frames, request == REQUEST_UP ? -1 : 1);
    } else if (request == REQUEST_OPEN) {
        show_on_timeline(app, series);
    } else if (switching || (request == REQUEST_BACK && app->frames.selected.number)) {
        app->frames.series += !switching ? 0 : request == REQUEST_NEXT_COLUMN ? 1 : -1;
        app->frames.selected = (struct frame){0};
        app->frames.slow = 0;
    } else {
        return false;
    }
    return true;
}

const struct view frames_view = {.title = "Frames", .digit = '6', .draw = draw, .handle = handle};
