#include "tui/screen/app.h"

#define FLASH_TIME (3 * SECOND)

const struct view *const views[VIEW_COUNT] = {
    [VIEW_OVERVIEW] = &overview_view, [VIEW_TIMELINE] = &timeline_view, [VIEW_ZONES] = &zones_view,
    [VIEW_GPU] = &gpu_view,           [VIEW_FRAMES] = &frames_view,     [VIEW_LOG] = &log_view,
    [VIEW_EVENTS] = &events_view,     [VIEW_HELP] = &help_view,         [VIEW_FLAME] = &flame_view,
    [VIEW_MEMORY] = &memory_view,     [VIEW_LOCKS] = &locks_view,
};

bool app_live(const struct app *app)
{
    return app->watch && app->watch->live;
}

bool app_offers(const struct app *app, enum view_id view)
{
    bool vulkan = false;
    for (uint32_t i = 0; i < app->trace->processes->len; i++)
        vulkan |= process_uses(trace_process(app->trace, i), GPU_API_VULKAN);
    return view == VIEW_EVENTS   ? vulkan
           : view == VIEW_MEMORY ? app->trace->pools.all.items->len > 0
                                 : view != VIEW_LOCKS || app->trace->locks.all.items->len;
}

void app_show(struct app *app, enum view_id view)
{
    bool from_help = app->view == VIEW_HELP;
    if (!from_help && (view != app->view || views[view]->enter))
        app->previous_view = app->view;
    app->view = view;
    if (!from_help && views[view]->enter)
        views[view]->enter(app);
}

void app_update_stats(struct app *app)
{
    stats_free(app->stats);
    app->stats =
        stats_new(app->trace, app->whole_run ? WINDOW_WHOLE : WINDOW_RECENT,
                  app->whole_run ? app->trace->is.end : MAX(app->trace->is.end, app->now), false);
}

void app_flash(struct app *app, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(app->flash);
    app->flash = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    app->flash_until = clock_now() + FLASH_TIME;
}

void app_prompt(struct app *app, const char *label, char text[PROMPT_SIZE], enum request when_done)
{
    *text = '\0';
    app->prompt.label = label;
    app->prompt.text = text;
    app->prompt.when_done = when_done;
}

struct phrase app_window(const struct app *app)
{
    struct phrase phrase = {"whole run"};
    if (!app->whole_run)
        g_snprintf(phrase.text, sizeof phrase.text, "last %.0f s",
                   MAX(app->stats->duration / SECOND, 1));
    return phrase;
}

void app_draw_empty(const struct app *app, struct rect area, const char *advice)
{
    rect_cut_top(&area, area.height > 4);
    if (app->watch && !app->watch->job && !app->trace->processes->len) {
        draw_line(&area, styles.plain, "No profiled process yet. Looking in %s",
                  app->watch->discovery.path);
        draw_line(&area, styles.faint,
                  "Start one with `zonetop run -- COMMAND`, or link it with libzonetop.");
        return;
    }
    g_auto(GStrv) lines = g_strsplit(advice, "\n", -1);
    for (char **line = lines; *line; line++)
        draw_line(&area, line == lines ? styles.plain : styles.faint, "%s", *line);
}

bool scroll_handle(struct scroll *scroll, enum request request, int count)
{
    int page = MAX(scroll->page, 1);
    int step = request == REQUEST_UP          ? -1
               : request == REQUEST_DOWN      ? 1
               : request == REQUEST_PAGE_UP   ? -page
               : request == REQUEST_PAGE_DOWN ? page
               : request == REQUEST_FIRST     ? -count
               : request == REQUEST_LAST      ? count
                                              : 0;
    scroll->at = MAX(MIN(scroll->at + step, count - 1), 0);
    return step;
}

void scroll_fit(struct scroll *scroll, int count, int height)
{
    scroll->page = height;
    scroll->at = MAX(MIN(scroll->at, count - 1), 0);
    scroll->top = MAX(scroll->top, scroll->at - height + 1);
    scroll->top = MAX(MIN(scroll->top, MIN(scroll->at, count - height)), 0);
}
