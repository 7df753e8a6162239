#include "tui/screen/chrome.h"

#include <inttypes.h>
#include <string.h>

#include "tui/screen/controls.h"
#include "tui/screen/recording.h"

#define FIGURE_ROOM 24 /* beside the tabs */

static void draw_subject(const struct app *app, struct rect *line)
{
    const GArray *processes = app->stats->processes;
    if (!processes->len)
        return;
    const struct process *first = g_array_index(processes, struct process_row, 0).process;
    draw_text(line, styles.strong, first->name);
    g_autofree char *which = processes->len > 1 ? g_strdup_printf(" +%u more", processes->len - 1)
                                                : g_strdup_printf("  pid %" PRId64, first->is.pid);
    if ((int)strlen(which) <= line->width)
        draw_text(line, styles.plain, which);
    if ((int)strlen(first->host) + 2 <= line->width)
        draw_format(line, styles.faint, "  %s", first->host);
}

static void draw_state(const struct app *app, struct rect *line)
{
    const struct trace *trace = app->trace;
    bool running = trace_running(trace);
    g_autofree char *shortfall = app->watch ? NULL : trace_shortfall(trace);

    if (!app->watch)
        draw_right(line, styles.plain, " %s",
                   draw_time((double)(trace->is.end - trace->is.start)).text);
    else if (app_live(app))
        draw_right(line, styles.plain, " %s",
                   phrase_local_time(app->now + trace->is.epoch, "%T").text);
    if (!app->watch)
        draw_right(line, shortfall ? styles.warning : styles.accent,
                   shortfall ? "INCOMPLETE" : "CAPTURE");
    else if (app->watch->program.ended)
        draw_right(line, program_status(&app->watch->program) ? styles.warning : styles.accent,
                   "ENDED, status %d", program_status(&app->watch->program));
    else if (app->paused)
        draw_right(line, styles.selected, "PAUSED");
    else
        draw_right(line, running ? styles.good : styles.accent,
                   running                 ? "LIVE"
                   : trace->processes->len ? "ENDED"
                                           : "WAITING");
}

static void draw_figure(struct rect *line, const char *label, const char *value, bool warning)
{
    if ((int)(strlen(label) + strlen(value)) + 3 > line->width)
        return;
    draw_right(line, warning ? styles.warning : styles.plain, "%s", value);
    draw_right(line, warning ? styles.warning : styles.faint, "%s ", label);
    rect_cut_right(line, 2);
}

static void draw_header(const struct app *app, struct rect line)
{
    const struct process_row *all = &app->stats->all;
    draw_text(&line, styles.accent, " zonetop ");
    rect_cut_right(&line, 1);
    double lost = stats_lost(app->trace);
    draw_figure(&line, "lost", phrase_count(lost).text, lost > 0);
    g_autofree char *overhead =
        g_strconcat(all->estimated ? "~" : "", phrase_share(all->overhead).text, NULL);
    draw_figure(&line, "overhead", overhead, false);
    if (line.width >= 55) {
        draw_right(&line, styles.faint, " events/s");
        draw_right(&line, styles.plain, "  %s", phrase_count(all->event_rate).text);
    }
    draw_state(app, &line);
    rect_cut_right(&line, 1);
    draw_subject(app, &line);
}

static void draw_tabs(const struct app *app, struct rect line)
{
    int count = 0;
    int room = line.width;
    for (enum view_id id = 0; id < VIEW_HELP; id++) {
        bool shown = id == app->view || app_offers(app, id);
        count += shown;
        room -= shown ? (int)strlen(views[id]->title) + 2 : 0;
    }
    const char *inner = room >= count + FIGURE_ROOM ? " " : "";
    const char *gap = room >= 2 * count + FIGURE_ROOM ? " " : "";
    for (enum view_id id = 0; id < VIEW_HELP; id++) {
        bool current = id == app->view;
        if (!current && !app_offers(app, id))
            continue;
        draw_format(&line, current ? styles.heading | A_BOLD : styles.accent, " %c",
                    views[id]->digit);
        draw_format(&line, current ? styles.heading : styles.plain, "%s%s%s", inner,
                    views[id]->title, gap);
    }
    const struct process_row *all = &app->stats->all;
    rect_cut_right(&line, 1);
    if (app->recording)
        draw_figure(&line, "REC", phrase_bytes((double)recording_size(app->recording)).text, true);
    g_autofree char *fill =
        g_strdup_printf("%.0f%%%s", all->fill * 100, all->fill > RING_WARNING ? "!" : "");
    if (line.width >=
        (int)(strlen(fill) + strlen(draw_time(all->lag).text) + strlen("  ring   lag ")))
        draw_figure(&line, "lag", draw_time(all->lag).text, false);
    draw_figure(&line, "ring", fill, all->fill > RING_WARNING);
}

static void draw_key_bar(const struct app *app, struct rect line)
{
    for (const struct binding *binding = bindings; binding->label; binding++) {
        if (!binding->bar || !binding_applies(binding, app->view, app_live(app)) ||
            (int)(strlen(binding->label) + strlen(binding->bar)) + 2 > line.width)
            continue;
        draw_format(&line, styles.accent, " %s", binding->label);
        draw_format(&line, styles.plain, " %s", binding->bar);
        rect_cut_left(&line, 1);
    }
}

void chrome_draw(struct app *app, struct rect *screen, const char *question)
{
    draw_header(app, rect_cut_top(screen, 1));
    draw_tabs(app, rect_cut_top(screen, 1));

    struct rect bottom = rect_cut_bottom(screen, 1);
    if (question) {
        draw_fill(bottom, styles.selected, " ");
        draw_line(&bottom, styles.selected, "%s", question);
    } else if (app->prompt.label) {
        draw_format(&bottom, styles.accent, " %s ", app->prompt.label);
        draw_text(&bottom, styles.plain, app->prompt.text);
        draw_text(&bottom, styles.selected, " ");
        draw_right(&bottom, styles.faint, "Enter accepts, Esc clears ");
    } else {
        draw_key_bar(app, bottom);
    }
    if (app_live(app) && app->view != VIEW_HELP && screen->height > 8)
        controls_draw(app, rect_cut_bottom(
                               screen, app->view == VIEW_OVERVIEW && screen->height > 16 ? 2 : 1));
}
