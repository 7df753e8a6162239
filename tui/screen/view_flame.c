/* Where threads run or wait, by samples of their stacks: as a graph, as tables, and by thread. */
#include <string.h>

#include "tui/screen/flame.h"
#include "tui/screen/lanes.h"
#include "tui/screen/sheet.h"

#define REGROW_INTERVAL (250 * MILLISECOND)

/* From this height on, threads are listed under the graph. */
#define TALL 28

static void chosen_range(const struct app *app, int64_t *from, int64_t *to)
{
    *to = app->timeline.selected ? app->timeline.call.span.end : lanes_end(app);
    *from = app->timeline.selected ? app->timeline.call.span.start : *to - lanes_span(app);
}

static void grow(struct app *app)
{
    if (app->flame.grown &&
        (!app_live(app) || app->paused || clock_now() - app->flame.grown < REGROW_INTERVAL))
        return;
    if (app->flame.tree.items)
        interned_clear(&app->flame.tree);
    struct interned ranged = USES_NEW();
    int64_t from;
    int64_t to;
    chosen_range(app, &from, &to);
    if (app->flame.ranged)
        threads_gather(app->trace, from, to, &ranged);
    app->flame.tree = flame_grow(app->trace, app->flame.ranged ? &ranged : &app->stats->uses,
                                 (struct flame_choice){NONE, app->flame.thread, app->flame.blocked,
                                                       app->flame.form == FORM_BOTTOM_UP});
    interned_clear(&ranged);
    app->flame.grown = clock_now();
}

uint32_t flame_follow(const struct app *app, uint32_t depth)
{
    uint32_t at = 0;
    for (uint32_t i = 0, child;
         i < MIN(depth, app->flame.path->len) &&
         (child = flame_child(&app->flame.tree, at, g_array_index(app->flame.path, uint32_t, i))) !=
             NONE;
         i++)
        at = child;
    return at;
}

void flame_select(struct app *app, uint32_t branch)
{
    uint32_t top = flame_follow(app, app->flame.zoom);
    bool inside = false;
    g_array_set_size(app->flame.path, APP_BRANCH(app, branch)->depth);
    uint32_t depth = app->flame.path->len;
    for (; branch; branch = APP_BRANCH(app, branch)->parent) {
        g_array_index(app->flame.path, uint32_t, APP_BRANCH(app, branch)->depth - 1) =
            APP_BRANCH(app, branch)->function;
        inside |= branch == top;
    }
    if (!inside)
        app->flame.zoom = depth < app->flame.zoom ? depth : 0;
}

bool flame_matches(const struct app *app, uint32_t branch)
{
    return branch && strcasestr(trace_name(app->trace, APP_BRANCH(app, branch)->function)->text,
                                app->flame.search);
}

static void draw_title(const struct app *app, struct rect *area)
{
    static const char *const forms[] = {"Flame graph", "Top down", "Bottom up"};
    const struct branch *root = APP_BRANCH(app, 0);
    g_autoptr(GString) title = g_string_new(NULL);
    int64_t from;
    int64_t to;
    chosen_range(app, &from, &to);
    g_string_printf(title, "%s: %s %s, ", forms[app->flame.form],
                    app->flame.thread == NONE ? "all threads"
                                              : trace_thread(app->trace, app->flame.thread)->name,
                    app->flame.blocked ? "blocked" : "running");
    if (app->flame.ranged)
        g_string_append_printf(title, "%s from %s", draw_time((double)(to - from)).text,
                               draw_time((double)MAX(from - app->trace->is.start, 0)).text);
    else
        g_string_append(title, app_window(app).text);
    if (!app->flame.blocked)
        g_string_append_printf(title, ", %s samples", phrase_count(root->count).text);
    if (*app->flame.search && root->time)
        g_string_append_printf(
            title, ", %s in %s",
            phrase_share(flame_matching(app->trace, &app->flame.tree, app->flame.search) /
                         root->time)
                .text,
            app->flame.search);
    draw_rule(area, "%s", title->str);
}

static void draw_selection(const struct app *app, struct rect area)
{
    uint32_t index = flame_follow(app, UINT32_MAX);
    if (!index) {
        draw_line(&area, styles.faint, "Callers are above callees. The arrows select a function.");
        return;
    }
    const struct branch *branch = APP_BRANCH(app, index);
    const struct name *name = trace_name(app->trace, branch->function);
    g_autofree char *place =
        stacks_place(app->trace, stacks_line_at(&app->trace->stacks, branch->line));
    double whole = APP_BRANCH(app, 0)->time;
    draw_line(&area, styles.strong, "%s", name->text);
    draw_line(&area, styles.plain, "total %s, %s   self %s   %s",
              phrase_share(branch->time / whole).text, draw_time(branch->time).text,
              phrase_share(branch->self / whole).text, *place ? place : name->places);
}

/* -1 for all. */
static int thread_place(const struct app *app)
{
    for (uint32_t i = 0; i < app->stats->threads->len; i++)
        if (g_array_index(app->stats->threads, struct thread_row, i).index == app->flame.thread)
            return (int)i;
    return -1;
}

static void choose_thread(struct app *app, int place)
{
    app->flame.thread = place >= 0 && place < (int)app->stats->threads->len
                            ? g_array_index(app->stats->threads, struct thread_row, place).index
                            : NONE;
}

static void draw_threads(const struct app *app, struct rect area)
{
    g_autoptr(GPtrArray) rows = sheet_rows(app->stats->threads);
    draw_rule(&area, "Threads, %s: %u", app_window(app).text, rows->len);
    sheet_draw(&tables[TYPE_THREAD], rows, thread_place(app), area);
}

static void draw(struct app *app, struct rect area)
{
    grow(app);
    if (app->flame.form == FORM_THREADS) {
        draw_threads(app, area);
        return;
    }
    if (area.height >= TALL && app->stats->threads->len)
        draw_threads(
            app, rect_cut_bottom(&area, MIN((int)app->stats->threads->len + 2, area.height / 4)));
    draw_title(app, &area);
    if (!APP_BRANCH(app, 0)->time) {
        app_draw_empty(app, area,
                       app->stats->threads->len
                           ? "No samples here.\nb switches between running and blocked, </> "
                             "between threads, and T between ranges."
                           : "No stack samples.\nThey are taken while sample_hz is above 0.");
    } else if (app->flame.form == FORM_GRAPH) {
        draw_selection(app, rect_cut_bottom(&area, area.height > 6 ? 2 : 0));
        flame_graph_draw(app, area);
    } else {
        flame_table_draw(app, area);
    }
}

static bool comes_before(const struct app *app, uint32_t a, uint32_t b)
{
    return APP_BRANCH(app, a)->time != APP_BRANCH(app, b)->time
               ? APP_BRANCH(app, a)->time > APP_BRANCH(app, b)->time
               : a < b;
}

/* Matches are visited from the largest down. */
static void next_match(struct app *app, bool backwards)
{
    uint32_t at = flame_follow(app, UINT32_MAX);
    uint32_t next = 0;
    uint32_t first = 0;
    for (uint32_t index = 1; *app->flame.search && index < app->flame.tree.items->len; index++) {
        if (!flame_matches(app, index))
            continue;
        first = !first || comes_before(app, index, first) != backwards ? index : first;
        if (index != at && flame_matches(app, at) && comes_before(app, at, index) != backwards &&
            (!next || comes_before(app, index, next) != backwards))
            next = index;
    }
    if (first)
        flame_select(app, next ? next : first);
    else if (*app->flame.search)
        app_flash(app, "No sampled function has that in its name.");
}

static bool handle_threads(struct app *app, enum request request)
{
    struct scroll scroll = {thread_place(app) + 1, .page = LINES / 2};
    if (scroll_handle(&scroll, request, (int)app->stats->threads->len + 1))
        choose_thread(app, scroll.at - 1);
    else if (request == REQUEST_OPEN)
        app->flame.form = FORM_GRAPH;
    else
        return false;
    return true;
}

static bool handle_choice(struct app *app, enum request request)
{
    int count = (int)app->stats->threads->len + 1;
    if (request == REQUEST_FORM) {
        app->flame.form = (app->flame.form + 1) % FORM_COUNT;
        if (app->flame.form >= FORM_BOTTOM_UP)
            g_array_set_size(app->flame.path, app->flame.zoom = 0);
    } else if (request == REQUEST_BLOCKED) {
        app->flame.blocked = !app->flame.blocked;
    } else if (request == REQUEST_RANGE) {
        app->flame.ranged = !app->flame.ranged;
    } else if (request == REQUEST_PREVIOUS_COLUMN || request == REQUEST_NEXT_COLUMN) {
        choose_thread(
            app,
            (thread_place(app) + 1 + (request == REQUEST_NEXT_COLUMN ? 1 : count - 1)) % count - 1);
    } else if (request == REQUEST_BACK && (app->flame.ranged || app->flame.thread != NONE)) {
        app->flame.ranged = false;
        app->flame.thread = NONE;
    } else if (lanes_handle(app, request)) {
        app->flame.ranged = true;
        app->timeline.selected = false;
    } else {
        return app->flame.form == FORM_THREADS && handle_threads(app, request);
    }
    return true;
}

static bool handle(struct app *app, enum request request)
{
    grow(app);
    if (request == REQUEST_SEARCH)
        app_prompt(app, "Search:", app->flame.search, REQUEST_NEXT_MATCH);
    else if (request == REQUEST_NEXT_MATCH || request == REQUEST_PREVIOUS_MATCH)
        next_match(app, request == REQUEST_PREVIOUS_MATCH);
    else if (request == REQUEST_BACK && *app->flame.search)
        *app->flame.search = '\0';
    else if (app->flame.form == FORM_THREADS ||
             !(app->flame.form == FORM_GRAPH ? flame_graph_handle : flame_table_handle)(app,
                                                                                        request)) {
        app->flame.grown = 0;
        return handle_choice(app, request);
    }
    return true;
}

static void enter(struct app *app)
{
    app->flame.grown = 0;
}

const struct view flame_view = {
    .title = "Flame", .digit = '5', .enter = enter, .draw = draw, .handle = handle};
