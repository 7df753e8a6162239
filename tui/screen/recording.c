#include "tui/screen/recording.h"

#include "tui/capture_file.h"

struct recording {
    char *path;
    struct trace *trace;
    struct capture_writer *writer;
    struct live *live;
};

void recording_start(struct app *app)
{
    g_autofree char *path = capture_file_name("zonetop-{time}.zt");
    g_autofree char *error = NULL;
    int file = capture_file_create(path, false, &error);
    if (file < 0) {
        app_flash(app, "%s", error);
        return;
    }
    app_flash(app, "Recording to %s; r stops.", path);
    struct recording *recording = app->recording = g_new(struct recording, 1);
    recording->path = g_steal_pointer(&path);
    recording->trace = trace_new(app->options->memory, true);
    recording->writer = capture_writer_new(file, recording->trace);
    app->watch->second = recording->live =
        live_new(&(struct live_options){.discovery = &app->watch->discovery,
                                        .trace = recording->trace,
                                        .writer = recording->writer,
                                        .job = app->watch->job,
                                        .targets = app->options->operands});
}

void recording_pump(struct app *app)
{
    live_pump(app->recording->live, 0, NULL, 0);
    if (capture_writer_error(app->recording->writer) || !app_live(app)) {
        char *outcome = recording_stop(app);
        trace_log(app->trace, LOG_NOTICE, clock_now(), NONE, outcome);
    }
}

char *recording_stop(struct app *app)
{
    struct recording *recording = g_steal_pointer(&app->recording);
    app->watch->second = NULL;
    live_sync(recording->live);
    if (app->watch->program.ended)
        live_note_outcome(recording->live, app->watch->program.wait_status);
    live_free(recording->live);
    uint64_t size;
    int error = capture_writer_close(recording->writer, &size);
    char *outcome =
        error ? g_strdup_printf("cannot write %s: %s", recording->path, g_strerror(error))
              : g_strdup_printf("wrote %s (%s)", recording->path, phrase_bytes((double)size).text);
    trace_free(recording->trace);
    g_free(recording->path);
    g_free(recording);
    return outcome;
}

uint64_t recording_size(const struct recording *recording)
{
    return capture_writer_size(recording->writer);
}
