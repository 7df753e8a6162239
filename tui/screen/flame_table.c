/* The same tree as rows that open and close, the largest first. */
#include <string.h>

#include "tui/screen/flame.h"

/* From the top down, a row with this share starts open. */
#define OPEN_SHARE 0.1
#define INDENT_LIMIT 24

static guint path_hash(const struct app *app, uint32_t index)
{
    return index ? path_hash(app, APP_BRANCH(app, index)->parent) * 1000003 +
                       APP_BRANCH(app, index)->function
                 : app->flame.form;
}

static bool leads_to(const struct app *app, uint32_t index, uint32_t selected)
{
    while (APP_BRANCH(app, selected)->depth > APP_BRANCH(app, index)->depth + 1)
        selected = APP_BRANCH(app, selected)->parent;
    return APP_BRANCH(app, selected)->parent == index;
}

static bool is_open(const struct app *app, uint32_t index, uint32_t selected)
{
    void *chosen;
    if (!index || leads_to(app, index, selected))
        return true;
    if (g_hash_table_lookup_extended(app->flame.opened, GUINT_TO_POINTER(path_hash(app, index)),
                                     NULL, &chosen))
        return chosen;
    return app->flame.form == FORM_TOP_DOWN &&
           APP_BRANCH(app, index)->time >= OPEN_SHARE * APP_BRANCH(app, 0)->time;
}

static int compare_times(const void *left, const void *right, void *app)
{
    return falling(APP_BRANCH((const struct app *)app, *(const uint32_t *)left)->time,
                   APP_BRANCH((const struct app *)app, *(const uint32_t *)right)->time);
}

static void add_rows(struct app *app, uint32_t index, uint32_t selected, GArray *rows)
{
    if (index == selected)
        app->flame.rows.at = (int)rows->len;
    if (index)
        g_array_append_val(rows, index);
    if (!is_open(app, index, selected))
        return;
    g_autoptr(GArray) children = g_array_new(false, false, sizeof index);
    for (uint32_t child = APP_BRANCH(app, index)->first_child; child;
         child = APP_BRANCH(app, child)->next)
        g_array_append_val(children, child);
    g_array_sort_with_data(children, compare_times, app);
    EACH_ITEM(children, uint32_t, child)
        add_rows(app, *child, selected, rows);
}

static GArray *list_rows(struct app *app)
{
    GArray *rows = g_array_new(false, false, sizeof(uint32_t));
    add_rows(app, 0, flame_follow(app, UINT32_MAX), rows);
    return rows;
}

static void draw_row(const struct app *app, struct rect line, uint32_t index, uint32_t selected,
                     attr_t style)
{
    const struct branch *branch = APP_BRANCH(app, index);
    const struct name *name = trace_name(app->trace, branch->function);
    double whole = APP_BRANCH(app, 0)->time;
    g_autofree char *brief = name_brief(name);
    g_autofree char *place =
        stacks_place(app->trace, stacks_line_at(&app->trace->stacks, branch->line));
    draw_fill(line, style, " ");
    draw_format(&line, style, " %6s", phrase_share(branch->time / whole).text);
    if (app->flame.form == FORM_TOP_DOWN)
        draw_format(&line, style, " %6s",
                    branch->self ? phrase_share(branch->self / whole).text : "");
    struct rect time = rect_cut_left(&line, 10);
    draw_right(&time, style, "%s", draw_time(branch->time).text);
    rect_cut_left(&line, 2 + (int)((branch->depth - 1) % INDENT_LIMIT));
    draw_format(&line, style ? style : draw_ink(name), "%s ",
                !branch->first_child            ? " "
                : is_open(app, index, selected) ? glyphs->falling
                                                : glyphs->right);
    draw_text(&line, style | (*app->flame.search && flame_matches(app, index) ? styles.warning : 0),
              brief);
    draw_format(&line, style ? style : styles.faint, "  %s",
                basename(*place ? place : name->places));
}

void flame_table_draw(struct app *app, struct rect area)
{
    g_autoptr(GArray) rows = list_rows(app);
    struct rect heading = rect_cut_top(&area, 1);
    draw_fill(heading, styles.heading, " ");
    draw_text(&heading, styles.heading,
              app->flame.form == FORM_TOP_DOWN
                  ? "  TOTAL   SELF      TIME    FUNCTION, ABOVE WHAT IT CALLS"
                  : "   SELF      TIME    FUNCTION, ABOVE ITS CALLERS");
    scroll_fit(&app->flame.rows, (int)rows->len, area.height);
    uint32_t selected = flame_follow(app, UINT32_MAX);
    for (int at = app->flame.rows.top; at < (int)rows->len && area.height; at++)
        draw_row(app, rect_cut_top(&area, 1), g_array_index(rows, uint32_t, at), selected,
                 at == app->flame.rows.at ? styles.selected : styles.plain);
}

bool flame_table_handle(struct app *app, enum request request)
{
    g_autoptr(GArray) rows = list_rows(app);
    if (!rows->len)
        return false;
    uint32_t index = g_array_index(rows, uint32_t, app->flame.rows.at);
    bool open = APP_BRANCH(app, index)->first_child && is_open(app, index, index);
    if (request == REQUEST_LEFT && !open && APP_BRANCH(app, index)->parent)
        index = APP_BRANCH(app, index)->parent;
    else if (request == REQUEST_LEFT || request == REQUEST_RIGHT || request == REQUEST_OPEN)
        g_hash_table_insert(
            app->flame.opened, GUINT_TO_POINTER(path_hash(app, index)),
            GUINT_TO_POINTER(request == REQUEST_OPEN ? !open : request == REQUEST_RIGHT));
    else if (scroll_handle(&app->flame.rows, request, (int)rows->len))
        index = g_array_index(rows, uint32_t, app->flame.rows.at);
    else
        return false;
    flame_select(app, index);
    return true;
}
