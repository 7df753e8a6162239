/* `zonetop export`: captures in other tools' formats. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/capture_reader.h"
#include "tui/capture_file.h"
#include "tui/commands.h"
#include "tui/export.h"
#include "tui/progress.h"
#include "tui/text.h"

static const struct export_format {
    const char *name;
    bool binary;
    /* NULL for the timeline. */
    void (*write_profile)(struct export_file *file, const struct trace *trace,
                          const struct profile *profile);
} formats[] = {
    {.name = "chrome"},
    {.name = "folded", .write_profile = export_folded},
    {.name = "pprof", .binary = true, .write_profile = export_pprof},
};

static bool show_progress(void *context, double share)
{
    const struct export_file *file = context;
    if (isatty(STDERR_FILENO) && !isatty(file->descriptor))
        progress_draw("exporting", share);
    return !file->error;
}

static void tell_shortfalls(const struct export_pass *pass)
{
    g_autofree char *shortfall = trace_shortfall(pass->trace);
    if (shortfall)
        complain("the export is incomplete: %s", shortfall);
    if (pass->stats->all.lost)
        complain("%.0f events were lost", pass->stats->all.lost);
    if (pass->trace->is.crowded)
        complain("the memory cap is reached: some names and stacks are missing; see --max-memory");
    if (pass->missed && !pass->trace->damage)
        complain("%" PRIu64 " calls are left out; see --max-memory", pass->missed);
}

static void write_trace(struct export_file *file, struct trace *trace,
                        const struct export_format *format)
{
    struct stats *stats = stats_new(trace, WINDOW_WHOLE, trace->is.end, false);
    struct export_pass pass = {
        .trace = trace, .stats = stats, .progress = show_progress, .context = file};
    if (format->write_profile) {
        struct profile profile = export_profile(&pass);
        show_progress(file, 1);
        if (profile.of_zones)
            complain("too few stack samples: exporting zones by self time, in nanoseconds");
        else if (!profile.count)
            complain("there are no stack samples or zones to export");
        format->write_profile(file, trace, &profile);
        interned_clear(&profile.uses);
    } else {
        export_chrome(file, &pass);
    }
    export_flush(file);
    show_progress(file, 1);
    if (!file->error)
        tell_shortfalls(&pass);
    stats_free(stats);
}

static bool to_stdout(const struct options *options)
{
    return strcmp(options->capture, "-") == 0;
}

/* Returns the descriptor, or -1 and the reason. */
static int open_output(const struct options *options, char **error)
{
    struct stat output;
    struct stat input;
    bool exists =
        !(to_stdout(options) ? fstat(STDOUT_FILENO, &output) : stat(options->capture, &output));
    for (char *const *path = options->operands; exists && *path; path++) {
        if (!stat(*path, &input) && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino) {
            *error = g_strdup_printf("cannot write over %s: it is an input", *path);
            return -1;
        }
    }
    return to_stdout(options) ? STDOUT_FILENO
                              : capture_file_create(options->capture, options->force, error);
}

/* Returns NULL, or what went wrong. */
static char *export_trace(struct trace *trace, const struct export_format *format,
                          const struct options *options)
{
    char *error = NULL;
    g_autoptr(GString) buffer = g_string_new(NULL);
    struct export_file file = {.descriptor = open_output(options, &error), .buffer = buffer};
    if (file.descriptor < 0)
        return error;
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is an error like a full disk */
    write_trace(&file, trace, format);
    if (!to_stdout(options) && close(file.descriptor) && !file.error)
        file.error = errno;
    if (!file.error)
        return NULL;
    /* Part of a profile can pass for the whole. */
    struct stat status;
    if (!to_stdout(options) && !lstat(options->capture, &status) && S_ISREG(status.st_mode))
        unlink(options->capture);
    return g_strdup_printf("cannot write %s: %s",
                           to_stdout(options) ? "the output" : options->capture,
                           g_strerror(file.error));
}

static const struct export_format *choose_format(const struct options *options)
{
    const struct export_format *format = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        format = g_strcmp0(options->export_format, formats[i].name) == 0 ? &formats[i] : format;
    if (!format)
        complain("export needs --format chrome, folded or pprof");
    else if (!options->capture)
        complain("export needs -o FILE, or -o - for stdout");
    else if (format->binary && to_stdout(options) && isatty(STDOUT_FILENO))
        complain("%s is binary, and stdout is a terminal", format->name);
    else
        return format;
    return NULL;
}

int command_export(const struct options *options)
{
    const struct export_format *format = choose_format(options);
    if (!format)
        return EXIT_USAGE;
    g_autofree char *error = NULL;
    struct captures *captures = captures_open(options->operands, options->memory, true, &error);
    if (captures) {
        error = export_trace(captures_trace(captures), format, options);
        captures_close(captures);
    }
    if (error)
        complain("%s", error);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
