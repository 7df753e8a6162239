/* Messages, the program's output, and zonetop's own notices, newest at the bottom. */
#include <inttypes.h>
#include <string.h>

#include "tui/screen/app.h"

#define SHIFT_STEP 16

static bool passes(const struct app *app, uint64_t number)
{
    const struct log_line *line = log_get(&app->trace->log, number);
    return strcasestr(line->text, app->log.filter) &&
           !(app_live(app) && app->paused && line->is.time > app->now + SECOND / 10);
}

/* Steps over `count` lines that pass the filter, from the gap before line `number`. */
static uint64_t skip(const struct app *app, uint64_t number, int count)
{
    const struct log *log = &app->trace->log;
    number = CLAMP(number, log->first, log->count);
    while (count < 0 && number > log->first)
        count += passes(app, --number);
    while (count > 0 && number < log->count)
        count -= passes(app, number++);
    return number;
}

static void draw_entry(const struct app *app, struct rect line, const struct log_line *entry)
{
    int64_t time = (entry->is.time ? entry->is.time : app->now) + app->trace->is.epoch;
    draw_format(&line, styles.faint, " %s.%03d ", phrase_local_time(time, "%T").text,
                (int)(time % SECOND / MILLISECOND));
    struct rect origin = rect_cut_left(&line, line.width >= 100 ? 16 : 10);
    rect_cut_right(&origin, 1);
    if (entry->is.kind == LOG_MESSAGE)
        draw_text(&origin, styles.accent, trace_lane(app->trace, entry->is.lane)->name);
    else
        draw_text(&origin, entry->is.kind == LOG_NOTICE ? styles.warning : styles.faint,
                  entry->is.kind == LOG_NOTICE ? "zonetop" : "output");
    g_autofree char *clean = text_clean(entry->text, "");
    draw_text(&line, styles.plain,
              g_utf8_offset_to_pointer(clean, MIN(app->log.shift, g_utf8_strlen(clean, -1))));
}

static void draw(struct app *app, struct rect area)
{
    const struct log *log = &app->trace->log;
    g_autofree char *dropped =
        log->first ? g_strdup_printf("; %" PRIu64 " earlier lines are not kept", log->first)
                   : g_strdup("");
    draw_rule(&area, "Log%s%s%s%s", *app->log.filter ? ", with " : "", app->log.filter,
              app->log.end ? ", scrolled" : "", dropped);
    if (!log->count) {
        app_draw_empty(app, area,
                       "Nothing has been logged.\nZT_MESSAGE() writes here, and so does a program "
                       "started with `zonetop run`.");
        return;
    }
    app->log.page = area.height;
    uint64_t number = skip(app, app->log.end ? app->log.end : log->count, -area.height);
    for (; number < log->count && area.height; number++)
        if (passes(app, number))
            draw_entry(app, rect_cut_top(&area, 1), log_get(log, number));
}

static bool handle(struct app *app, enum request request)
{
    const struct log *log = &app->trace->log;
    struct scroll scroll = {.at = LOG_LINES, .page = app->log.page};
    if (scroll_handle(&scroll, request, 2 * LOG_LINES + 1)) {
        uint64_t end = skip(app, app->log.end ? app->log.end : log->count, scroll.at - LOG_LINES);
        end = MAX(end, skip(app, log->first, app->log.page));
        app->log.end = end < log->count ? end : 0;
    } else if (request == REQUEST_LEFT || request == REQUEST_RIGHT) {
        app->log.shift = CLAMP(
            app->log.shift + (request == REQUEST_LEFT ? -SHIFT_STEP : SHIFT_STEP), 0, TEXT_LIMIT);
    } else if (request == REQUEST_FILTER) {
        app_prompt(app, "Filter:", app->log.filter, REQUEST_LAST);
    } else if (request == REQUEST_BACK && *app->log.filter) {
        *app->log.filter = '\0';
    } else {
        return false;
    }
    return true;
}

const struct view log_view = {.title = "Log", .digit = '0', .draw = draw, .handle = handle};
