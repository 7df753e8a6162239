/* A little of everything: frames, the timeline, the top zones, the GPU's queues, the log. */
#include "tui/screen/gpu_panels.h"
#include "tui/screen/grid.h"
#include "tui/screen/lanes.h"
#include "tui/screen/panels.h"
#include "tui/screen/sheet.h"

#define QUEUE_LINES 4
#define LOG_LINES_LEAST 4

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
    gpu_draw_depth(area, row->queue);
}

static void draw_queues(const struct app *app, struct rect area)
{
    g_autoptr(GPtrArray) rows = gpu_queues(app, NONE);
    struct rect edge = rect_cut_left(&area, 1);
    draw_fill(edge, styles.faint, glyphs->bar);
    draw_fill(rect_cut_top(&edge, 1), styles.faint, glyphs->tick);
    const struct queue_row *busiest = rows->pdata[0];
    const struct board_row *board =
        gpu_board(app, trace_name(app->trace, busiest->queue->is.device_name)->places);
    draw_rule(&area, "%s", busiest->device_name);
    if (board && area.height > QUEUE_LINES)
        gpu_draw_readings(rect_cut_top(&area, 1), board);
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

/* For a program that has no zones. */
static void draw_samples(struct app *app, struct rect area)
{
    g_autoptr(GPtrArray) threads = sheet_rows(app->stats->threads);
    g_autoptr(GPtrArray) functions = sheet_rows(app->stats->functions);
    struct rect top = rect_cut_top(&area, MIN((int)threads->len + 2, area.height / 3));
    draw_rule(&top, "Threads, %s", app_window(app).text);
    sheet_draw(&tables[TYPE_THREAD], threads, -1, top);
    draw_rule(&area, "Top functions, by samples; 5 shows their callers");
    if (functions->len)
        sheet_draw(&tables[TYPE_SAMPLE], functions, -1, area);
    else
        app_draw_empty(app, area, "Nothing has run in this window.\n" ZONE_ADVICE);
}

static void draw(struct app *app, struct rect area)
{
    if (!app->trace->processes->len && app->stats->boards->len) {
        gpu_view.draw(app, area);
        return;
    }
    for (uint32_t i = 0; i < MIN(app->stats->verdicts->len, (uint32_t)area.height / 12); i++)
        gpu_draw_verdict(app, rect_cut_top(&area, 1),
                         &g_array_index(app->stats->verdicts, struct verdict_row, i), false);
    if (app->stats->blocks->len &&
        *g_array_index(app->stats->blocks, struct block_row, 0).state == 'd')
        draw_line(&area, styles.warning, "Deadlock: 8 shows its cycle.");
    if (app->stats->frames->len && area.height >= 14)
        frames_draw_chart(app, rect_cut_top(&area, area.height >= 32 ? 4 : 2));

    /* The timeline takes what it needs, up to half, or more if the zones leave it. */
    int wanted_below =
        MAX((int)(app->stats->zones->len ? app->stats->zones->len
                                         : app->stats->functions->len + app->stats->threads->len) +
                2,
            app->stats->queues->len ? 2 * QUEUE_LINES : 0);
    g_autoptr(GArray) rows =
        lanes_rows(app, MAX(MAX(area.height / 2, area.height - wanted_below) - 1, 1));
    if (rows->len)
        lanes_draw(app, rect_cut_top(&area, MIN((int)rows->len + 1, area.height - 3)), rows, 0, -1);

    if (app->trace->log.count && area.height - wanted_below > LOG_LINES_LEAST)
        log_view.draw(app, rect_cut_bottom(&area, area.height - wanted_below - 1));
    if (app->stats->queues->len && area.width >= 70)
        draw_queues(app, rect_cut_right(&area, CLAMP(area.width / 4, 24, 44)));
    if (!app->stats->zones->len && app->stats->threads->len)
        draw_samples(app, area);
    else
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
    else if (request == REQUEST_OPEN && !app->stats->zones->len && app->stats->functions->len)
        app_show(app, VIEW_FLAME);
    else if (request == REQUEST_OPEN)
        zones_open(app, app->zones.name);
    else
        return zones_move(app, request) || lanes_handle(app, request);
    return true;
}

const struct view overview_view = {
    .title = "Overview", .digit = '1', .draw = draw, .handle = handle};
