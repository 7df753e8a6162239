/* A little of everything: frames, the timeline, the top zones, the GPU's queues, the log. */
#include <math.h>

#include "tui/screen/grid.h"
#include "tui/screen/lanes.h"
#include "tui/screen/panels.h"

#define QUEUE_LINES 4
#define SHALLOWEST_SCALE 4
#define LOG_LINES_LEAST 4

static int compare_queues(const void *left, const void *right)
{
    double a = (*(const struct queue_row *const *)left)->items;
    double b = (*(const struct queue_row *const *)right)->items;
    return (a < b) - (a > b);
}

static void draw_depth_chart(struct rect chart, const struct queue *queue)
{
    double deepest = SHALLOWEST_SCALE;
    for (int age = 0; age < chart.width; age++)
        deepest = fmax(deepest, ceil(queue_depth_bin(queue, age)));
    draw_right(&chart, styles.faint, " %.0f", deepest);
    for (int age = 0; age < chart.width; age++) {
        double depth = queue_depth_bin(queue, age);
        draw_column(chart, chart.width - 1 - age, depth / deepest,
                    depth > 0 ? styles.accent & ~A_BOLD : styles.faint);
    }
}

static void draw_queue(struct rect area, const struct queue_row *row)
{
    const char *mark = row->estimated ? "~" : "";
    struct rect line = rect_cut_top(&area, 1);
    draw_format(&line, styles.accent, " %s", row->name);
    draw_format(&line, styles.plain, "  busy %s%s", mark, phrase_share(row->busy_share).text);
    draw_line(&area, styles.plain, "depth %s%s, max %s%.0f", mark,
              phrase_count(row->depth_mean).text, mark, row->depth_most);
    rect_cut_left(&area, 1);
    rect_cut_right(&area, 1);
    draw_depth_chart(area, row->queue);
}

/* The queues with the most work come first. */
static void draw_queues(const struct app *app, struct rect area)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (uint32_t i = 0; i < app->stats->queues->len; i++)
        g_ptr_array_add(rows, &g_array_index(app->stats->queues, struct queue_row, i));
    g_ptr_array_sort(rows, compare_queues);
    struct rect edge = rect_cut_left(&area, 1);
    draw_fill(edge, styles.faint, glyphs->bar);
    draw_fill(rect_cut_top(&edge, 1), styles.faint, glyphs->tick);
    draw_rule(&area, "%s", ((const struct queue_row *)rows->pdata[0])->device_name);
    int lines = CLAMP(area.height / (int)rows->len, QUEUE_LINES - 1, QUEUE_LINES + 2);
    for (uint32_t i = 0; i < rows->len && area.height >= 2; i++)
        draw_queue(rect_cut_top(&area, lines), rows->pdata[i]);
}

static void draw_zones(struct app *app, struct rect area)
{
    g_autoptr(GPtrArray) rows = zones_rows(app);
    draw_rule(&area, "Top zones, %s%s%s", app_window(app).text, *app->zones.filter ? ", with " : "",
              app->zones.filter);
    if (!rows->len) {
        app_draw_empty(app, area, "No zones or GPU work in this window.\n" ZONE_ADVICE);
        return;
    }
    grid_draw(&(struct grid){.table = &tables[TYPE_ZONE],
                             .rows = rows,
                             .sort = app->zones.sort,
                             .inverted = app->zones.inverted,
                             .scroll = &app->zones.rows,
                             .show_selection = app->zones.name != NO_NAME,
                             .rank_limit = area.width >= 110 ? 9 : 3},
              area);
}

static void draw(struct app *app, struct rect area)
{
    if (app->stats->frames->len && area.height >= 14)
        frames_draw_chart(app, rect_cut_top(&area, area.height >= 32 ? 4 : 2));

    /* The timeline takes what it needs, up to half, or more if the zones leave it. */
    int wanted_below =
        MAX((int)app->stats->zones->len + 2, app->stats->queues->len ? 2 * QUEUE_LINES : 0);
    g_autoptr(GArray) rows =
        lanes_rows(app, MAX(MAX(area.height / 2, area.height - wanted_below) - 1, 1));
    if (rows->len)
        lanes_draw(app, rect_cut_top(&area, MIN((int)rows->len + 1, area.height - 3)), rows, 0, -1);

    if (app->trace->log.count && area.height - wanted_below > LOG_LINES_LEAST)
        log_view.draw(app, rect_cut_bottom(&area, area.height - wanted_below - 1));
    if (app->stats->queues->len && area.width >= 70)
        draw_queues(app, rect_cut_right(&area, CLAMP(area.width / 4, 24, 44)));
    draw_zones(app, area);
}

static bool handle(struct app *app, enum request request)
{
    if (request == REQUEST_SEARCH) {
        app_show(app, VIEW_TIMELINE);
        return timeline_view.handle(app, request);
    }
    if (request == REQUEST_LEFT || request == REQUEST_RIGHT)
        app->control =
            (app->control + (request == REQUEST_RIGHT ? 1 : SETTING_COUNT - 1)) % SETTING_COUNT;
    else if (request == REQUEST_OPEN)
        zones_open(app, app->zones.name);
    else
        return zones_move(app, request) || lanes_handle(app, request);
    return true;
}

const struct view overview_view = {
    .title = "Overview", .digit = '1', .draw = draw, .handle = handle};
