/* `zonetop record`: writes a capture, and leaves the program's streams alone. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "tui/capture_file.h"
#include "tui/commands.h"
#include "tui/environment.h"
#include "tui/watch.h"

#define PROGRESS_INTERVAL (SECOND / 2)
#define CHECK_INTERVAL (20 * MILLISECOND)

static void on_log(void *context, const struct log_line *line)
{
    (void)context;
    if (line->is.kind == LOG_NOTICE)
        complain("%s", line->text);
}

/* The cursor goes back to the start of the line, so the program's own output covers this. */
static void show_progress(const struct watch *watch, int64_t elapsed)
{
    struct stats *stats = stats_new(watch->trace, WINDOW_WHOLE, watch->trace->is.end, false);
    fprintf(stderr, "recording: %s, %s events, %s, lost %.0f   \r",
            phrase_time((double)elapsed, SPELL_ASCII).text, phrase_count(stats->all.events).text,
            phrase_bytes((double)capture_writer_size(watch->writer)).text, stats->all.lost);
    stats_free(stats);
}

static bool within_limits(struct watch *watch, int64_t elapsed)
{
    const struct options *options = watch->options;
    const char *reached =
        options->duration && elapsed >= options->duration ? "--duration"
        : options->max_size && capture_writer_size(watch->writer) >= options->max_size
            ? "--max-size"
            : NULL;
    if (reached && watch->program.pid)
        complain("stopped recording at %s; the program goes on", reached);
    watch->full = reached;
    return !reached;
}

static void record(struct watch *watch)
{
    bool terminal = isatty(STDERR_FILENO);
    int64_t started = clock_now();
    int64_t shown = started;
    while (!watch_over(watch) && !capture_writer_error(watch->writer) &&
           (watch->program.pid || !watch->interrupted) &&
           within_limits(watch, clock_now() - started)) {
        watch_pump(watch, CHECK_INTERVAL, NULL);
        if (terminal && clock_now() - shown >= PROGRESS_INTERVAL)
            show_progress(watch, (shown = clock_now()) - started);
    }
    if (shown != started)
        fprintf(stderr, "%70s\r", "");
}

/* Returns whether the file is sound. */
static bool finish(struct watch *watch, const char *path)
{
    watch_stop(watch);
    uint64_t size;
    int error = capture_writer_close(g_steal_pointer(&watch->writer), &size);
    if (error) {
        complain("stopped recording: cannot write %s: %s; what was written can be opened", path,
                 g_strerror(error));
        return false;
    }
    struct stats *stats = stats_new(watch->trace, WINDOW_WHOLE, watch->trace->is.end, false);
    if (stats->all.lost)
        complain("%.0f events were lost; counts stay exact and times are estimated",
                 stats->all.lost);
    if (watch->program.descendants && watch->program.ended)
        complain("the program left processes running; they are no longer recorded");
    if (isatty(STDERR_FILENO))
        complain("wrote %s: %s events, %s", path, phrase_count(stats->all.events).text,
                 phrase_bytes((double)size).text);
    stats_free(stats);
    return true;
}

/* An old capture is not to be replaced for the sake of a mistyped command. */
static int check_program(char *const *program)
{
    g_autofree char *found = program ? g_find_program_in_path(*program) : NULL;
    if (!program || found)
        return 0;
    return environment_exec_failed(
        *program, strchr(*program, '/') && !access(*program, F_OK) ? EACCES : ENOENT);
}

static int record_to(struct watch *watch, const char *path)
{
    g_autofree char *error = NULL;
    int file = capture_file_create(path, watch->options->force, &error);
    if (file < 0) {
        complain("%s", error);
        return EXIT_FAILURE;
    }
    watch->trace->on_log = on_log;
    watch->writer = capture_writer_new(file, watch->trace);
    int status = watch_start(watch);
    if (!status)
        record(watch);
    bool sound = finish(watch, path);
    if (status && !watch->options->force)
        unlink(path);
    if (status || watch->program.pid)
        return status ? status : watch_wait(watch);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_record(const struct options *options)
{
    g_autofree char *path = options->capture ? capture_file_name(options->capture) : NULL;
    if (!path) {
        complain(options->capture
                     ? "unknown placeholder: -o takes {host}, {pid}, {rank}, {job} and {time}"
                     : "record needs -o FILE");
        return EXIT_USAGE;
    }
    int status = check_program(options->program);
    if (status)
        return status;
    struct watch watch;
    status = watch_open(&watch, options, true);
    if (!status)
        status = record_to(&watch, path);
    watch_close(&watch);
    return status;
}
