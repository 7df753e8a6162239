#include "tui/screen/input.h"

#include <string.h>

#include "tui/screen/controls.h"
#include "tui/screen/recording.h"
#include "tui/screen/terminal.h"

static void toggle_pause(struct app *app)
{
    app->paused = !app->paused;
    if (app->paused)
        return;
    app->timeline.end = 0;
    app->timeline.selected = false;
    app->frames.selected = (struct frame){0};
    app->frames.slow = 0;
    app->log.end = 0;
}

static void toggle_recording(struct app *app)
{
    if (app->recording)
        trace_log(app->trace, LOG_NOTICE, clock_now(), NONE, recording_stop(app));
    else
        recording_start(app);
}

static void step_view(struct app *app, unsigned step)
{
    enum view_id view = app->view;
    do
        view = (view + step) % VIEW_HELP;
    while (!app_offers(app, view));
    app_show(app, view);
}

static void handle_request(struct app *app, enum request request)
{
    if (request == REQUEST_NONE || views[app->view]->handle(app, request))
        return;
    switch (request) {
    case REQUEST_HELP:
        app_show(app, app->view == VIEW_HELP ? app->previous_view : VIEW_HELP);
        break;
    case REQUEST_BACK:
        app->view = app->previous_view;
        app->previous_view = VIEW_OVERVIEW;
        break;
    case REQUEST_NEXT_VIEW:
    case REQUEST_PREVIOUS_VIEW:
        step_view(app, request == REQUEST_NEXT_VIEW ? 1 : VIEW_HELP - 1);
        break;
    case REQUEST_PAUSE:
        toggle_pause(app);
        break;
    case REQUEST_WINDOW:
        app->whole_run = !app->whole_run;
        app_update_stats(app);
        break;
    case REQUEST_RAISE:
    case REQUEST_LOWER:
        controls_step(app, request == REQUEST_RAISE ? 1 : -1);
        break;
    case REQUEST_NEXT_CONTROL:
        controls_select_next(app);
        break;
    case REQUEST_RENDERDOC:
        controls_ask_renderdoc(app);
        break;
    case REQUEST_RECORD:
        toggle_recording(app);
        break;
    case REQUEST_REDRAW:
        clearok(curscr, TRUE);
        break;
    case REQUEST_SUSPEND:
        terminal_suspend();
        break;
    default:
        break;
    }
}

static void edit_prompt(struct app *app, int key)
{
    char *text = app->prompt.text;
    char *end = text + strlen(text);
    if (key == '\r' || key == '\n' || key == FUNCTION_KEY(KEY_ENTER)) {
        app->prompt.label = NULL;
        handle_request(app, app->prompt.when_done);
    } else if (key == ESCAPE || key == CONTROL('c') || key == CONTROL('u')) {
        *text = '\0';
        app->prompt.label = key == CONTROL('u') ? app->prompt.label : NULL;
    } else if (key == FUNCTION_KEY(KEY_BACKSPACE) || key == 0x7f || key == CONTROL('h')) {
        *(end > text ? g_utf8_prev_char(end) : text) = '\0';
    } else if (g_unichar_validate((gunichar)key) && g_unichar_isprint((gunichar)key) &&
               end + 8 < text + PROMPT_SIZE) {
        end[g_unichar_to_utf8((gunichar)key, end)] = '\0';
    }
}

bool input_handle(struct app *app, int key)
{
    app->flash_until = 0;
    if (app->prompt.label) {
        edit_prompt(app, key);
        return false;
    }
    for (enum view_id id = 0; id < VIEW_HELP; id++)
        if (key == views[id]->digit)
            app_show(app, id);
    enum request request = keys_request(key, app->view, app_live(app));
    if (request == REQUEST_QUIT && app->view == VIEW_HELP && key == 'q')
        request = REQUEST_BACK;
    handle_request(app, request);
    return request == REQUEST_QUIT;
}
