/* `zonetop` and `zonetop run`: the full-screen view, or batch output. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/ingest.h"
#include "tui/commands.h"
#include "tui/records.h"
#include "tui/screen/screen.h"
#include "tui/watch.h"

/* At the end, a reader that takes nothing for this long is given up on. */
#define READER_PATIENCE (3 * SECOND)

static void on_log(void *context, const struct log_line *line)
{
    records_line(context, line);
}

static void pump(struct watch *watch, struct records *records, int64_t timeout)
{
    struct pollfd polled = outlet_poll(&records->outlet);
    watch_pump(watch, timeout, &polled);
    outlet_polled(&records->outlet, &polled);
}

#define NAMING_PATIENCE (200 * MILLISECOND)

static void end_interval(struct watch *watch, struct records *records)
{
    int64_t now = clock_now();
    if (watch->live)
        live_await_names(watch->live, NAMING_PATIENCE);
    trace_cut(watch->trace, now);
    records_interval(records, now);
}

static void print_intervals(struct watch *watch, struct records *records)
{
    const struct options *options = watch->options;
    int64_t due = clock_now() + options->interval;
    for (uint64_t printed = 0; !records->outlet.error;) {
        pump(watch, records, due - clock_now());
        if (watch_over(watch) || (watch->interrupted && !watch->program.pid)) {
            watch_stop(watch);
            trace_finish(watch->trace);
            end_interval(watch, records);
            return;
        }
        if (clock_now() < due)
            continue;
        end_interval(watch, records);
        if (++printed == options->count)
            return;
        due += (1 + (clock_now() - due) / options->interval) * options->interval;
    }
}

static bool open_streams(struct watch *watch, struct records *records)
{
    const struct options *options = watch->options;
    int file = options->log ? open(options->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                            : STDOUT_FILENO;
    outlet_open(&records->outlet, file);
    if (file < 0) {
        complain("cannot write %s: %s", options->log, g_strerror(errno));
        return false;
    }
    struct stat status;
    if (!options->log || fstat(file, &status) || !status.st_size)
        records_begin(records);
    if (options->output)
        return watch_redirect(watch, options->output);
    if (options->program && !options->log) {
        complain("records go to stdout, so the program's stdout goes to stderr (--log FILE avoids "
                 "this)");
        watch->program.output = STDERR_FILENO;
    }
    return true;
}

/* Returns whether all was written, or the reader left by choice. */
static bool finish_output(struct watch *watch, struct records *records)
{
    struct outlet *outlet = &records->outlet;
    for (int64_t since = clock_now(); outlet_write(outlet);
         pump(watch, records, READER_PATIENCE / 10))
        if (clock_now() - MAX(since, outlet->progressed) > READER_PATIENCE)
            outlet->error = EAGAIN;
    if (outlet->error && outlet->error != EPIPE)
        complain("stopped watching: cannot write the records: %s",
                 outlet->error == EAGAIN ? "their reader has stalled" : g_strerror(outlet->error));
    return !outlet->error || outlet->error == EPIPE;
}

static int print_records(struct watch *watch)
{
    struct records records = {.options = watch->options, .trace = watch->trace};
    watch->trace->on_log = on_log;
    watch->trace->context = &records;
    int status = open_streams(watch, &records) ? watch_start(watch) : EXIT_FAILURE;
    if (!status) {
        if (!live_connected(watch->live))
            complain("no profiled process yet (looked in %s)", watch->discovery.path);
        print_intervals(watch, &records);
        g_clear_pointer(&watch->live, live_free);
        bool written = finish_output(watch, &records);
        status = watch->program.pid ? watch_wait(watch) : written ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    watch->trace->on_log = NULL;
    outlet_close(&records.outlet);
    return status;
}

int command_watch(const struct options *options)
{
    bool asks_for_records = options->batch || options->count || options->format != FORMAT_TEXT;
    bool full_screen = !asks_for_records && screen_usable();
    struct watch watch;
    int status = watch_open(&watch, options, full_screen);
    if (!status)
        status = full_screen ? screen_watch(&watch) : print_records(&watch);
    watch_close(&watch);
    return status;
}
