/* The main loop: wait, read keys, draw. */
#include "tui/screen/screen.h"

#include <signal.h>
#include <unistd.h>

#include "trace/ingest.h"
#include "tui/screen/chrome.h"
#include "tui/screen/input.h"
#include "tui/screen/output_tail.h"
#include "tui/screen/recording.h"
#include "tui/screen/terminal.h"
#include "tui/signals.h"

#define FRAME_INTERVAL (80 * MILLISECOND)
#define STATS_INTERVAL (500 * MILLISECOND)
#define RECORDING_INTERVAL (10 * MILLISECOND)

/* Events take about this long to arrive, so the timeline's edge stays that far behind. */
#define ARRIVAL_TIME (60 * MILLISECOND)

#define NARROWEST 40
#define SHORTEST 10
#define LAST_LINES 10

struct screen {
    struct app app;
    int keyboard;
    struct output_tail output;
    enum {
        STAYING,
        ASKING,
        STOPPING,
        LEAVING
    } leaving;
    int64_t drawn;
    int64_t cut;
    int64_t stats_time;
    uint32_t stats_series; /* how many there were then */
};

static bool program_running(const struct app *app)
{
    return app->watch && app->watch->program.pid && !app->watch->program.ended;
}

static void draw(struct screen *screen)
{
    struct app *app = &screen->app;
    struct rect area = {0, 0, COLS, LINES};
    const char *question =
        screen->leaving == ASKING
            ? "The program is still running.  s Stop it   l Leave it running   Esc Go back"
        : screen->leaving == STOPPING
            ? "Waiting for the program to stop.  k Kill it   l Leave it   Esc Go back"
            : NULL;
    erase();
    if (COLS < NARROWEST || LINES < SHORTEST) {
        draw_text(&area, styles.strong, question ? "s/l/Esc?" : "Too small");
        rect_cut_top(&area, 1);
        draw_format(&(struct rect){0, 1, COLS, area.height}, styles.plain, "needs %dx%d", NARROWEST,
                    SHORTEST);
    } else {
        chrome_draw(app, &area, question);
        struct rect note =
            rect_cut_bottom(&(struct rect){area.x, area.y, area.width, area.height}, 1);
        views[app->view]->draw(app, area);
        if (clock_now() < app->flash_until) {
            draw_fill(note, styles.heading, " ");
            draw_line(&note, styles.heading, "%s", app->flash);
        }
    }
    refresh();
    screen->drawn = clock_now();
}

static void answer(struct screen *screen, int key)
{
    pid_t group = -screen->app.watch->program.pid;
    if (key == 'l') {
        screen->leaving = LEAVING;
    } else if (key == 's' || (key == 'k' && screen->leaving == STOPPING)) {
        kill(group, key == 's' ? SIGTERM : SIGKILL);
        kill(group, SIGCONT);
        screen->leaving = STOPPING;
    } else if (key == ESCAPE) {
        screen->leaving = STAYING;
    }
}

/* Returns whether there were any. */
static bool read_keys(struct screen *screen)
{
    bool any = false;
    for (int key; screen->leaving != LEAVING && (key = terminal_key()) >= 0; any = true) {
        if (key == FUNCTION_KEY(KEY_RESIZE))
            continue;
        if (screen->leaving != STAYING)
            answer(screen, key);
        else if (input_handle(&screen->app, key))
            screen->leaving = program_running(&screen->app) ? ASKING : LEAVING;
    }
    return any;
}

/* Tables change twice a second, so that they can be read; but a new name shows at once. */
static void follow_time(struct screen *screen)
{
    struct app *app = &screen->app;
    int64_t now = clock_now();
    bool running = trace_running(app->trace);
    if (running && now - screen->cut >= RECENT_TALLY_TIME)
        trace_cut(app->trace, screen->cut = now);
    if (app->paused)
        return;
    app->now = running || !app->trace->is.end ? now - ARRIVAL_TIME : app->trace->is.end;
    uint32_t series = app->trace->series->len + app->trace->queues->len + app->trace->boards->len;
    if (now - screen->stats_time >= STATS_INTERVAL || series != screen->stats_series ||
        (!app->stats->zones->len && !app->stats->threads->len)) {
        app_update_stats(app);
        screen->stats_time = now;
        screen->stats_series = series;
    }
}

static void follow_watch(struct screen *screen)
{
    struct app *app = &screen->app;
    struct watch *watch = app->watch;
    output_tail_read(&screen->output, app->trace);
    if (app_live(app) && watch->job && watch_over(watch)) {
        watch_stop(watch);
        trace_finish(app->trace);
        app->whole_run = true;
        app->now = app->paused ? app->now : app->trace->is.end;
        app_update_stats(app);
        screen->drawn = app->flame.grown = 0;
    }
    if (app->recording)
        recording_pump(app);
    /* A signal to end has been passed on to the program, whose end is then waited for. */
    if (watch->interrupted)
        screen->leaving = watch->interrupted != SIGHUP && program_running(app) ? STOPPING : LEAVING;
    watch->interrupted = 0;
    if ((screen->leaving == ASKING || screen->leaving == STOPPING) && !program_running(app))
        screen->leaving = LEAVING;
}

/* Returns false if the terminal has gone. */
static bool wait_for_something(struct screen *screen)
{
    struct app *app = &screen->app;
    struct pollfd polled[] = {{.fd = screen->keyboard, .events = POLLIN},
                              {.fd = signals_open(), .events = POLLIN}};
    int64_t timeout = screen->drawn + FRAME_INTERVAL - clock_now();
    if (app->watch) {
        watch_pump(app->watch, app->recording ? MIN(timeout, RECORDING_INTERVAL) : timeout, polled);
        follow_watch(screen);
    } else if (poll(polled, G_N_ELEMENTS(polled), clock_now() < app->flash_until ? 100 : -1) > 0 &&
               polled[1].revents) {
        int signal = signals_next();
        return signal == SIGCHLD || signals_disowned(signal);
    }
    return !(polled[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

static void on_log(void *context, const struct log_line *line)
{
    if (line->is.kind == LOG_NOTICE)
        app_flash(context, "%s", line->text);
}

static void run(struct screen *screen)
{
    struct app *app = &screen->app;
    app->zones.name = app->gpu.name = NO_NAME;
    app->timeline.lane = app->flame.thread = NONE;
    app->flame.path = g_array_new(false, false, sizeof(uint32_t));
    app->flame.opened = g_hash_table_new(NULL, NULL);
    app->trace->on_log = on_log;
    app->trace->context = app;
    screen->cut = clock_now();
    app_update_stats(app);
    signals_open();
    screen->keyboard = terminal_open();
    do {
        bool keys = read_keys(screen);
        if (!keys && app->watch && clock_now() - screen->drawn < FRAME_INTERVAL)
            continue;
        if (app_live(app))
            follow_time(screen);
        draw(screen);
    } while (screen->leaving != LEAVING && wait_for_something(screen));
    terminal_close();
    app->trace->on_log = NULL;
    stats_free(app->stats);
    events_free(app->events.list);
    g_free(app->events.folded);
    g_array_unref(app->flame.path);
    g_hash_table_unref(app->flame.opened);
    if (app->flame.tree.items)
        interned_clear(&app->flame.tree);
    g_free(app->flash);
}

static void print_farewell(struct screen *screen)
{
    const struct program *program = &screen->app.watch->program;
    const struct log *log = &screen->app.trace->log;
    output_tail_read(&screen->output, screen->app.trace);
    uint64_t first = log->count;
    for (int lines = 0; first > log->first && lines < LAST_LINES;)
        lines += log_get(log, --first)->is.kind == LOG_OUTPUT;
    for (; first < log->count; first++) {
        g_autofree char *clean = text_clean(log_get(log, first)->text, "");
        if (log_get(log, first)->is.kind == LOG_OUTPUT)
            fprintf(stderr, "%s\n", clean);
    }
    if (!program->ended)
        complain("%s is still running; `zonetop %d` watches it again", *program->arguments,
                 program->pid);
    else
        complain("%s ended with status %d", *program->arguments, program_status(program));
    complain("its output is in %s", screen->output.path);
}

int screen_watch(struct watch *watch)
{
    const struct options *options = watch->options;
    struct screen screen = {
        .app = {.trace = watch->trace, .options = options, .watch = watch, .now = clock_now()}};
    if (options->program) {
        char *path = options->output ? g_strdup(options->output)
                                     : output_tail_default_path(*options->program);
        if (!path || !watch_redirect(watch, path)) {
            g_free(path);
            return EXIT_FAILURE;
        }
        output_tail_open(&screen.output, path);
        watch->program.own_session = true;
    }
    int status = watch_start(watch);
    if (status && options->program && !options->output)
        unlink(screen.output.path);
    if (!status) {
        run(&screen);
        g_autofree char *outcome = screen.app.recording ? recording_stop(&screen.app) : NULL;
        if (outcome)
            complain("%s", outcome);
        if (options->program)
            print_farewell(&screen);
        status = watch->program.ended ? program_status(&watch->program) : EXIT_SUCCESS;
    }
    output_tail_close(&screen.output);
    return status;
}

void screen_view(struct trace *trace, const struct options *options)
{
    struct screen screen = {
        .app = {.trace = trace, .options = options, .whole_run = true, .now = trace->is.end}};
    screen.app.timeline.span = MAX(trace->is.end - trace->is.start, 1);
    g_autofree char *shortfall = trace_shortfall(trace);
    if (shortfall && !trace->damage)
        trace_log(trace, LOG_NOTICE, trace->is.end, NONE, g_strdup(shortfall));
    if (shortfall)
        app_flash(&screen.app, "%s", shortfall);
    run(&screen);
    if (trace->damage)
        complain("%s", trace->damage);
}
