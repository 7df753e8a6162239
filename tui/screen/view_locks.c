/* Any deadlock, then every lock, then who blocked whom on the selected one. */
#include <string.h>

#include "tui/screen/app.h"
#include "tui/screen/sheet.h"

static void draw_deadlocks(const struct app *app, struct rect *area)
{
    int room = area->height / 2;
    EACH_ITEM(app->stats->blocks, struct block_row, row) {
        if (strcmp(row->state, "deadlock") != 0 || room-- <= 0)
            break;
        if (row == row_at(app->stats->blocks, 0))
            draw_rule(area, "Deadlock");
        draw_line(area, styles.warning, "%s waits for %s, which %s holds (%s)", row->waiter,
                  row->name, row->holder, draw_time(row->wait).text);
    }
}

static void draw(struct app *app, struct rect area)
{
    g_autoptr(GPtrArray) locks = sheet_rows(app->stats->locks);
    draw_deadlocks(app, &area);
    draw_rule(&area, "Locks, %s, by time waited: %u", app_window(app).text, locks->len);
    if (!locks->len) {
        app_draw_empty(app, area,
                       "No lock was taken in this window.\nStart the program with `zonetop run "
                       "--locks`, or use <zonetop/locks.h>.");
        return;
    }
    struct rect top = rect_cut_top(&area, MIN((int)locks->len + 2, area.height * 3 / 5));
    scroll_fit(&app->locks, (int)locks->len, top.height - 1);
    sheet_draw(&tables[TYPE_LOCK], locks, app->locks.at, top);

    const struct lock_row *lock = locks->pdata[app->locks.at];
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    EACH_ITEM(app->stats->blocks, struct block_row, row)
        if (row->lock == lock->index)
            g_ptr_array_add(blocks, row);
    draw_rule(&area, "Who blocked whom on %s", lock->name);
    if (*lock->place)
        draw_line(&area, styles.faint, "First taken at %s", lock->place);
    if (blocks->len)
        sheet_draw(&tables[TYPE_BLOCK], blocks, -1, area);
    else
        draw_line(&area, styles.faint, "Nobody had to wait.");
}

static bool handle(struct app *app, enum request request)
{
    return scroll_handle(&app->locks, request, (int)app->stats->locks->len);
}

const struct view locks_view = {.title = "Locks", .digit = '8', .draw = draw, .handle = handle};
