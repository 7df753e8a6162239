/* Each pool's live bytes over the whole run, and the places that allocate from the chosen one. */
#include <math.h>

#include "tui/screen/app.h"
#include "tui/screen/sheet.h"

static const struct pool_row *chosen_pool(const struct app *app)
{
    return app->stats->pools->len
               ? row_at(app->stats->pools, (uint32_t)app->memory.pool % app->stats->pools->len)
               : NULL;
}

static int compare_totals(const void *left, const void *right)
{
    return falling((*(const struct hoard_row *const *)left)->bytes,
                   (*(const struct hoard_row *const *)right)->bytes);
}

static GPtrArray *list_sites(const struct app *app)
{
    GPtrArray *rows = g_ptr_array_new();
    EACH_ITEM(app->stats->hoards, struct hoard_row, row)
        if (row->pool == chosen_pool(app)->pool)
            g_ptr_array_add(rows, row);
    if (app->memory.by_total)
        g_ptr_array_sort(rows, compare_totals);
    return rows;
}

static void draw_chart(const struct app *app, struct rect area, const struct pool_row *row)
{
    const struct pool *pool = &g_array_index(app->trace->pools.all.items, struct pool, row->pool);
    int64_t start = app->trace->is.start;
    double length = (double)MAX(app->trace->is.end - start, 1);
    draw_rule(&area, "Live in %s over %s, up to %s%s", row->name, draw_time(length).text,
              row->estimated ? "~" : "", phrase_bytes(row->peak).text);
    rect_cut_left(&area, 1);
    rect_cut_right(&area, 1);
    for (int x = 0; x < area.width; x++) {
        double live = pool_live(pool, start + (int64_t)(length * x / area.width),
                                start + (int64_t)ceil(length * (x + 1) / area.width));
        if (live)
            draw_column(area, x, fmin(live / row->peak, 1),
                        draw_ink(trace_name(app->trace, pool->name)));
    }
}

static void draw_stack(const struct app *app, struct rect area, uint32_t node)
{
    struct climb climb = {.node = node};
    draw_rule(&area, "Its largest stack");
    for (const struct line *line;
         area.height && (line = stacks_climb(&app->trace->stacks, &climb));) {
        struct rect row = rect_cut_top(&area, 1);
        g_autofree char *name = name_brief(trace_name(app->trace, line->function));
        g_autofree char *place = stacks_place(app->trace, line);
        draw_format(&row, styles.plain, " %s", name);
        draw_format(&row, styles.faint, "  %s", place);
    }
}

static void draw(struct app *app, struct rect area)
{
    const struct pool_row *pool = chosen_pool(app);
    if (!pool) {
        draw_rule(&area, "Memory");
        app_draw_empty(app, area,
                       "No allocations are being followed.\nStart the program with `zonetop run "
                       "--memory`, or add ZT_ALLOC and ZT_FREE.");
        return;
    }
    g_autoptr(GPtrArray) pools = sheet_rows(app->stats->pools);
    g_autoptr(GPtrArray) sites = list_sites(app);
    int height = area.height;
    sheet_draw(&tables[TYPE_POOL], pools, app->memory.pool % (int)pools->len,
               rect_cut_top(&area, MIN((int)pools->len + 1, MAX(height / 4, 2))));
    draw_chart(app, rect_cut_top(&area, height / 4), pool);
    scroll_fit(&app->memory.rows, (int)sites->len, area.height / 2);
    const struct hoard_row *site = sites->len ? sites->pdata[app->memory.rows.at] : NULL;
    if (site && site->node != NONE)
        draw_stack(app, rect_cut_bottom(&area, height * 3 / 10), site->node);
    draw_rule(&area, "Sites, by %s",
              app->memory.by_total        ? "all that they allocated"
              : pool->process->is.running ? "what is live"
                                          : "what was never freed");
    sheet_draw(&tables[TYPE_ALLOCATION], sites, site ? app->memory.rows.at : -1, area);
}

static bool handle(struct app *app, enum request request)
{
    int count = (int)app->stats->pools->len;
    if (!count)
        return false;
    g_autoptr(GPtrArray) sites = list_sites(app);
    if (request == REQUEST_NEXT_COLUMN || request == REQUEST_RIGHT)
        app->memory.pool = (app->memory.pool + 1) % count;
    else if (request == REQUEST_PREVIOUS_COLUMN || request == REQUEST_LEFT)
        app->memory.pool = (app->memory.pool + count - 1) % count;
    else if (request == REQUEST_FORM)
        app->memory.by_total = !app->memory.by_total;
    else
        return scroll_handle(&app->memory.rows, request, (int)sites->len);
    return true;
}

const struct view memory_view = {.title = "Memory", .digit = '7', .draw = draw, .handle = handle};
