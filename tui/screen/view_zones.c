/* Every zone, sorted and filtered, with the selected one's histogram, callers and callees. */
#include <math.h>
#include <string.h>

#include "tui/screen/gpu_panels.h"
#include "tui/screen/grid.h"
#include "tui/screen/lanes.h"
#include "tui/screen/panels.h"

/* From this height on, there is always room for the details. */
#define TALL 32

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct app *app = context;
    const struct row *a = *(const struct row *const *)left;
    const struct row *b = *(const struct row *const *)right;
    const struct table_column *sort = app->zones.sort;
    if (sort->type == VALUE_TEXT)
        return g_ascii_strcasecmp(a->text, b->text) * (app->zones.inverted ? -1 : 1);
    double x = fmax(column_number(sort, a), -1);
    double y = fmax(column_number(sort, b), -1);
    return ((x < y) - (x > y)) * (app->zones.inverted ? -1 : 1);
}

static void sort_by_self(struct app *app)
{
    EACH_COLUMN(&tables[TYPE_ZONE], column, IN_SCREEN)
        if (column->offset == offsetof(struct row, self_share))
            app->zones.sort = column;
}

GPtrArray *zones_rows(struct app *app)
{
    if (!app->zones.sort)
        sort_by_self(app);
    GPtrArray *rows = g_ptr_array_new();
    for (uint32_t i = 0; i < app->stats->zones->len; i++) {
        struct row *row = &g_array_index(app->stats->zones, struct row, i);
        if (strcasestr(row->text, app->zones.filter) && options_pass(app->options, row->text))
            g_ptr_array_add(rows, row);
    }
    g_ptr_array_sort_with_data(rows, compare_rows, app);
    app->zones.rows.at = 0;
    for (uint32_t i = 0; i < rows->len; i++)
        if (((const struct row *)rows->pdata[i])->index == app->zones.name)
            app->zones.rows.at = (int)i;
    return rows;
}

static const struct row *selected_row(struct app *app)
{
    g_autoptr(GPtrArray) rows = zones_rows(app);
    return rows->len ? rows->pdata[app->zones.rows.at] : NULL;
}

bool zones_move(struct app *app, enum request request)
{
    g_autoptr(GPtrArray) rows = zones_rows(app);
    struct scroll scroll = app->zones.rows;
    if (!rows->len || !scroll_handle(&scroll, request, (int)rows->len))
        return false;
    /* The Overview shows no selection until there is one, so the first move only makes it. */
    bool unseen = app->zones.name == NO_NAME && app->view == VIEW_OVERVIEW;
    app->zones.name = ((const struct row *)rows->pdata[unseen ? 0 : scroll.at])->index;
    return true;
}

void zones_open(struct app *app, uint32_t name)
{
    app_show(app, VIEW_ZONES);
    app->zones.details = true;
    app->zones.name = name;
    const struct row *row = selected_row(app);
    if (name != NO_NAME && (!row || row->index != name)) {
        *app->zones.filter = '\0';
        app->whole_run = true;
        app_update_stats(app);
    } else if (row) {
        app->zones.name = row->index;
    }
}

static void draw_histogram(struct rect area, const struct row *row)
{
    rect_cut_left(&area, 1);
    rect_cut_right(&area, 1);
    if (isnan(row->least) || area.width < 2) {
        draw_text(&area, styles.faint, "No timed call has ended in this window.");
        return;
    }
    struct rect axis = rect_cut_bottom(&area, 1);
    double low = fmax(row->least, 1);
    double high = fmax(row->most, low * 1.05);
    /* No finer than the histogram's own buckets, or empty bins would stripe the chart. */
    int count = (int)CLAMP(fmin(log2(high / low) * 32, (high - low) / 10), 1, area.width);
    g_autofree double *bins = g_new(double, count);
    histogram_rebin(&row->figures->lengths, low, high, bins, count);
    double tallest = 1;
    for (int i = 0; i < count; i++)
        tallest = fmax(tallest, bins[i]);
    for (int x = 0; x < area.width; x++)
        if (bins[x * count / area.width])
            draw_column(area, x, bins[x * count / area.width] / tallest, draw_ink(row->name));

    struct rect middle = {axis.x + axis.width / 2 - 3, axis.y, axis.width / 4, axis.height};
    draw_text(&axis, styles.faint, draw_time(row->least).text);
    draw_right(&axis, styles.faint, "%s", draw_time(high).text);
    if (area.width > 30)
        draw_text(&middle, styles.faint, draw_time(sqrt(low * high)).text);
}

static void draw_relatives(struct rect area, const char *title, GArray *relatives)
{
    struct rect heading = rect_cut_top(&area, 1);
    rect_cut_right(&heading, 1);
    draw_right(&heading, styles.faint, "%7s %9s", "calls", "time");
    draw_line(&heading, styles.strong, "%s", title);
    if (!relatives->len)
        draw_line(&area, styles.faint, "none");
    for (uint32_t i = 0; i < relatives->len && area.height; i++) {
        const struct relative *relative = &g_array_index(relatives, struct relative, i);
        const char *mark = relative->estimated ? "~" : "";
        struct rect line = rect_cut_top(&area, 1);
        rect_cut_right(&line, 1);
        struct rect time = rect_cut_right(&line, 10);
        draw_right(&time, styles.plain, "%s%s", mark, draw_time(relative->time).text);
        draw_right(&line, styles.plain, " %s%s", mark, phrase_count(round(relative->calls)).text);
        g_autofree char *name =
            relative->name ? name_brief(relative->name) : g_strdup("(top level)");
        draw_format(&line, relative->name ? draw_ink(relative->name) : styles.faint, " %s ",
                    glyphs->swatch);
        draw_text(&line, styles.plain, name);
    }
    g_array_unref(relatives);
}

static void draw_details(const struct app *app, struct rect area, const struct row *row)
{
    g_autofree char *brief = name_brief(row->name);
    g_autofree char *places = g_strchomp(g_strdelimit(g_strdup(row->name->places), "\n", ' '));
    const char *mark = row->estimated ? "~" : "";
    draw_rule(&area, "%s", brief);
    draw_line(&area, styles.faint, "%s", *places ? places : row->text);
    g_autofree char *caused = row->gpu > 0
                                  ? g_strdup_printf("   GPU %s%s", row->gpu_estimated ? "~" : "",
                                                    draw_time(row->gpu).text)
                                  : NULL;
    draw_line(&area, styles.plain, "%.0f calls   total %s%s   self %s%s   mean %s%s%s", row->count,
              mark, draw_time(row->total).text, row->self_estimated ? "~" : "",
              draw_time(row->self).text, mark, draw_time(row->mean).text, caused ? caused : "");
    if (row->name->is.kind == SITE_GPU)
        gpu_draw_work(&area, row);
    if (row->name->is.kind == SITE_ZONE) {
        bool wide = area.width >= 120;
        struct rect callees = rect_cut_right(&area, wide ? area.width * 3 / 10 : area.width / 2);
        struct rect callers = wide ? rect_cut_right(&area, callees.width)
                                   : rect_cut_top(&callees, callees.height * 2 / 5);
        draw_relatives(callers, "Callers", stats_callers(app->trace, row));
        draw_relatives(callees, "Callees", stats_callees(app->stats, row));
    }
    draw_histogram(area, row);
}

static void draw(struct app *app, struct rect area)
{
    g_autoptr(GPtrArray) rows = zones_rows(app);
    draw_rule(&area, "Zones, %s%s%s: %u", app_window(app).text, *app->zones.filter ? ", with " : "",
              app->zones.filter, rows->len);
    if (!rows->len) {
        app_draw_empty(app, area,
                       *app->zones.filter ? "No zone matches.\nEsc clears the filter."
                                          : "No zones or GPU work in this window.\n" ZONE_ADVICE);
        return;
    }
    if (app->zones.details || area.height >= TALL)
        draw_details(app,
                     rect_cut_bottom(&area, MIN(area.height - 3, MAX(area.height * 2 / 5, 12))),
                     rows->pdata[app->zones.rows.at]);
    grid_draw(&(struct grid){.table = &tables[TYPE_ZONE],
                             .rows = rows,
                             .sort = app->zones.sort,
                             .inverted = app->zones.inverted,
                             .scroll = &app->zones.rows,
                             .show_selection = true,
                             .rank_limit = 9},
              area);
}

static void choose_column(struct app *app, int direction)
{
    const struct table_column *first = tables[TYPE_ZONE].columns;
    for (const struct table_column *column = app->zones.sort;
         (column > first || direction > 0) && (column += direction)->key;) {
        if (column->where & IN_SCREEN) {
            app->zones.sort = column;
            return;
        }
    }
}

void zones_show_on_timeline(struct app *app, const struct row *row)
{
    struct call_query query = {
        .lane = NONE, .name = row->index, .time = lanes_end(app), .backwards = true};
    bool found = timeline_select(app, query);
    query.backwards = false;
    if (!found && !timeline_select(app, query)) {
        app_flash(app, "No timed call of this zone is still held.");
        return;
    }
    g_strlcpy(app->timeline.search, row->text, PROMPT_SIZE);
    app_show(app, VIEW_TIMELINE);
    timeline_fit(app);
}

static bool handle(struct app *app, enum request request)
{
    const struct row *row = selected_row(app);
    if (request == REQUEST_PREVIOUS_COLUMN || request == REQUEST_LEFT)
        choose_column(app, -1);
    else if (request == REQUEST_NEXT_COLUMN || request == REQUEST_RIGHT)
        choose_column(app, 1);
    else if (request == REQUEST_INVERT)
        app->zones.inverted = !app->zones.inverted;
    else if (request == REQUEST_FILTER)
        app_prompt(app, "Filter:", app->zones.filter, REQUEST_NONE);
    else if (request == REQUEST_OPEN && row && (app->zones.details || LINES >= TALL + 5))
        zones_show_on_timeline(app, row);
    else if (request == REQUEST_OPEN && row)
        zones_open(app, row->index);
    else if (request == REQUEST_BACK && app->zones.details)
        app->zones.details = false;
    else if (request == REQUEST_BACK && *app->zones.filter)
        *app->zones.filter = '\0';
    else
        return zones_move(app, request);
    return true;
}

const struct view zones_view = {.title = "Zones", .digit = '3', .draw = draw, .handle = handle};
