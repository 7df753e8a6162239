/* Callers above their callees, each as wide as its share of the samples. */
#include <math.h>
#include <string.h>

#include "tui/screen/flame.h"

struct canvas {
    const struct app *app;
    struct rect area;
    uint32_t first_depth; /* on its top line */
    uint32_t selected;
    double scale; /* cells a nanosecond */
};

static void draw_bar(const struct canvas *canvas, uint32_t index, int from, int to)
{
    const struct app *app = canvas->app;
    const struct branch *branch = APP_BRANCH(app, index);
    int row = (int)branch->depth - (int)canvas->first_depth;
    if (row < 0 || row >= canvas->area.height)
        return;
    const struct name *name = trace_name(app->trace, branch->function);
    bool passed_over = *app->flame.search ? !flame_matches(app, index)
                                          : stacks_is_mark(app->trace, branch->function);
    attr_t style = index == canvas->selected ? styles.selected | A_BOLD
                   : passed_over             ? styles.faint
                                             : draw_ground(name);
    struct rect bar = {canvas->area.x + from, canvas->area.y + row, to - from, 1};
    g_autofree char *brief = name_brief(name);
    draw_fill(bar, style, " ");
    draw_text(&bar, style, glyphs->edge);
    if (bar.width > 1)
        draw_text(&bar, style, brief);
}

/* Returns the deepest level that was wide enough to draw. */
static uint32_t draw_branch(const struct canvas *canvas, uint32_t index, double left)
{
    const struct branch *branch = APP_BRANCH(canvas->app, index);
    int from = (int)lround(left);
    int to = MIN((int)lround(left + branch->time * canvas->scale), canvas->area.width);
    if (to <= from)
        return 0;
    if (index)
        draw_bar(canvas, index, from, to);
    uint32_t deepest = branch->depth;
    for (uint32_t child = branch->first_child; child;
         child = APP_BRANCH(canvas->app, child)->next) {
        uint32_t depth = draw_branch(canvas, child, left);
        deepest = MAX(deepest, depth);
        left += APP_BRANCH(canvas->app, child)->time * canvas->scale;
    }
    return deepest;
}

/* How many levels from the top have nearly all the samples, and so say little. */
static uint32_t trunk_depth(const struct app *app, uint32_t index)
{
    for (uint32_t child = APP_BRANCH(app, index)->first_child; child;
         child = APP_BRANCH(app, child)->next)
        if (APP_BRANCH(app, child)->time > 0.9 * APP_BRANCH(app, index)->time)
            return trunk_depth(app, child);
    return APP_BRANCH(app, index)->depth;
}

void flame_graph_draw(struct app *app, struct rect area)
{
    uint32_t top = flame_follow(app, app->flame.zoom);
    uint32_t selected = flame_follow(app, UINT32_MAX);
    struct canvas canvas = {
        app, {area.x, area.y, area.width, 0}, 0, selected, area.width / APP_BRANCH(app, top)->time};
    int deepest = (int)draw_branch(&canvas, top, 0);
    int first = CLAMP(deepest - area.height + 1, 1, MAX((int)trunk_depth(app, top) - 1, 1));
    if (selected) {
        int depth = (int)APP_BRANCH(app, selected)->depth;
        first = MAX(MIN(first, depth), depth - area.height + 1);
    }
    canvas.area = area;
    canvas.first_depth = (uint32_t)first;
    for (uint32_t above = APP_BRANCH(app, top)->parent; top && above;
         above = APP_BRANCH(app, above)->parent)
        draw_bar(&canvas, above, 0, area.width);
    draw_branch(&canvas, top, 0);
    app->flame.rows.page = area.width;
}

static bool visible(const struct app *app, uint32_t index)
{
    return APP_BRANCH(app, index)->time * MAX(app->flame.rows.page, 1) >=
           APP_BRANCH(app, flame_follow(app, app->flame.zoom))->time / 2;
}

static uint32_t widest_child(const struct app *app, uint32_t index)
{
    uint32_t widest = 0;
    for (uint32_t child = APP_BRANCH(app, index)->first_child; child;
         child = APP_BRANCH(app, child)->next)
        widest = !widest || APP_BRANCH(app, child)->time > APP_BRANCH(app, widest)->time ? child
                                                                                         : widest;
    return widest ? widest : index;
}

static void list_level(const struct app *app, uint32_t index, uint32_t depth, GArray *level)
{
    if (APP_BRANCH(app, index)->depth == depth)
        g_array_append_val(level, index);
    for (uint32_t child = APP_BRANCH(app, index)->first_child;
         child && APP_BRANCH(app, index)->depth < depth; child = APP_BRANCH(app, child)->next)
        if (visible(app, child))
            list_level(app, child, depth, level);
}

static uint32_t neighbour(const struct app *app, uint32_t index, int step)
{
    g_autoptr(GArray) level = g_array_new(false, false, sizeof index);
    list_level(app, flame_follow(app, app->flame.zoom), APP_BRANCH(app, index)->depth, level);
    for (uint32_t at = 0; at < level->len; at++)
        if (g_array_index(level, uint32_t, at) == index && at + (uint32_t)step < level->len)
            return g_array_index(level, uint32_t, at + (uint32_t)step);
    return index;
}

bool flame_graph_handle(struct app *app, enum request request)
{
    uint32_t at = flame_follow(app, UINT32_MAX);
    uint32_t depth = APP_BRANCH(app, at)->depth;
    bool moves = request == REQUEST_UP || request == REQUEST_DOWN || request == REQUEST_LEFT ||
                 request == REQUEST_RIGHT;
    if (moves && !at) {
        for (uint32_t trunk = MAX(trunk_depth(app, 0), 1); trunk--;)
            at = widest_child(app, at);
        flame_select(app, at);
    } else if (moves) {
        flame_select(app, request == REQUEST_UP ? (depth > 1 ? APP_BRANCH(app, at)->parent : at)
                          : request == REQUEST_DOWN
                              ? widest_child(app, at)
                              : neighbour(app, at, request == REQUEST_LEFT ? -1 : 1));
    } else if (request == REQUEST_OPEN || (request == REQUEST_BACK && app->flame.zoom)) {
        app->flame.zoom = request == REQUEST_OPEN ? depth : 0;
    } else {
        return false;
    }
    return true;
}
