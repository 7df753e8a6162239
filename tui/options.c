#include "tui/options.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "trace/events.h"

#define MEMORY_LEAST_MIB 32
#define MEMORY_MOST_MIB (1 << 20)

/* Options without a letter are numbered from here. */
enum {
    LONG_ONLY = 256,
    OPTION_FORMAT,
    OPTION_EXPORT_FORMAT,
    OPTION_TOP,
    OPTION_ONLY,
    OPTION_FILTER,
    OPTION_LOG,
    OPTION_SET,
    OPTION_OUTPUT,
    OPTION_DURATION,
    OPTION_MAX_SIZE,
    OPTION_FAIL_OVER,
    OPTION_LOCKS,
    OPTION_MEMORY,
    OPTION_MAX_MEMORY,
    OPTION_FRAME,
    OPTION_RENDERDOC
};

static const struct flag {
    const char *name;
    int code;
    unsigned takers;
    const char *argument;
    const char *help;
} flags[] = {
    {"file", 'o', TAKES_CAPTURE, "FILE", "the capture; may hold {host} {pid} {rank} {job} {time}"},
    {"file", 'o', TAKES_EXPORT, "FILE", "where to write; - is stdout"},
    {"format", OPTION_EXPORT_FORMAT, TAKES_EXPORT, "FORMAT", "chrome, folded or pprof"},
    {"force", 'f', TAKES_CAPTURE | TAKES_EXPORT, NULL, "replace the file if it exists"},
    {"batch", 'b', TAKES_RECORDS, NULL, "print records, as when stdout is not a terminal"},
    {"delay", 'd', TAKES_RECORDS, "SECONDS", "interval between records (default 1)"},
    {"count", 'n', TAKES_RECORDS, "COUNT", "stop watching after that many intervals"},
    {"log", OPTION_LOG, TAKES_RECORDS, "FILE", "append the records to a file"},
    {"format", OPTION_FORMAT, TAKES_FORMAT, "FORMAT", "text, json (jsonl when live) or csv"},
    {"top", OPTION_TOP, TAKES_ROWS | TAKES_COMPARISON, "N",
     "only the first N rows of each ranked table"},
    {"only", OPTION_ONLY, TAKES_ROWS, "TYPES", "record types, such as zone,gpu,verdict"},
    {"filter", OPTION_FILTER, TAKES_ROWS | TAKES_COMPARISON, "TEXT",
     "only names and messages that hold the text"},
    {"set", OPTION_SET, TAKES_SETTINGS, "KEY=VALUE", "change a setting; may be repeated"},
    {"frame", OPTION_FRAME, TAKES_FRAME, "FRAME",
     "list one frame's Vulkan events: N, last or slowest"},
    {"renderdoc", OPTION_RENDERDOC, TAKES_PROGRAM, NULL,
     "load RenderDoc, so that R saves a Vulkan frame"},
    {"output", OPTION_OUTPUT, TAKES_PROGRAM_OUTPUT, "FILE",
     "append the program's output to a file"},
    {"duration", OPTION_DURATION, TAKES_CAPTURE, "SECONDS", "stop recording after that long"},
    {"max-size", OPTION_MAX_SIZE, TAKES_CAPTURE, "SIZE",
     "stop recording at that size, such as 500M"},
    {"fail-over", OPTION_FAIL_OVER, TAKES_COMPARISON, "PERCENT",
     "exit with 1 if anything is surely that much slower"},
    {"locks", OPTION_LOCKS, TAKES_PROGRAM | TAKES_CAPTURE, NULL,
     "time the program's pthread locks"},
    {"memory", OPTION_MEMORY, TAKES_PROGRAM | TAKES_CAPTURE, NULL,
     "sample the program's malloc, with stacks"},
    {"max-memory", OPTION_MAX_MEMORY, TAKES_MEMORY, "SIZE",
     "cap on zonetop's own memory (default 256M)"},
    {"help", 'h', ~0U, NULL, "show this help"},
    {"version", 'V', ~0U, NULL, "show the version"},
};

void options_print_help(unsigned takes)
{
    for (const struct flag *flag = flags; flag < flags + G_N_ELEMENTS(flags); flag++) {
        if (!(flag->takers & takes) && flag->takers != ~0U)
            continue;
        g_autofree char *letter =
            flag->code < LONG_ONLY ? g_strdup_printf("-%c,", flag->code) : NULL;
        g_autofree char *usage = g_strjoin(" ", flag->name, flag->argument, NULL);
        printf("  %3s --%-17s %s\n", letter ? letter : "", usage, flag->help);
    }
}

static bool parse_types(const char *text, unsigned *only)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        int type = 0;
        while (type < TYPE_COUNT && strcmp(*word, tables[type].type) != 0)
            type++;
        if (type == TYPE_COUNT)
            return false;
        *only |= 1U << type;
    }
    return *only;
}

static bool parse_format(const char *text, enum format *format)
{
    *format = strcmp(text, "csv") == 0    ? FORMAT_CSV
              : strcmp(text, "text") == 0 ? FORMAT_TEXT
                                          : FORMAT_JSON;
    return *format != FORMAT_JSON || strcmp(text, "json") == 0 || strcmp(text, "jsonl") == 0;
}

static bool parse_interval(const char *text, int64_t *interval)
{
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    bool good = !*end && seconds >= 0.01 && seconds <= 86400;
    *interval = good ? (int64_t)(seconds * SECOND) : 0;
    return good;
}

static bool parse_percentage(const char *text, double *percentage)
{
    char *end;
    *percentage = g_ascii_strtod(text, &end);
    return end > text && !end[*end == '%'] && *percentage >= 0 && isfinite(*percentage);
}

static bool parse_size(const char *text, double least, uint64_t *size)
{
    char *end;
    double mebibytes = g_ascii_strtod(text, &end);
    mebibytes *= *end == 'G' ? 1024 : *end == 'M';
    bool good = mebibytes >= least && mebibytes <= MEMORY_MOST_MIB &&
                (!end[1] || strcmp(end + 1, "iB") == 0);
    *size = good ? (uint64_t)(mebibytes * (1 << 20)) : 0;
    return good;
}

static bool parse_setting(const char *text, struct options *options)
{
    char error[SETTING_ERROR_SIZE];
    struct assignment assignment;
    if (!assignment_parse(text, &assignment, error)) {
        complain("%s", error);
        return false;
    }
    options->given[assignment.id] = true;
    options->settings.value[assignment.id] = assignment.value;
    return true;
}

static bool expect(bool good, const struct flag *flag, const char *expected)
{
    if (!good)
        complain("bad value '%s' for --%s: expected %s", optarg, flag->name, expected);
    return good;
}

static bool expect_types(const struct flag *flag)
{
    g_autoptr(GString) types = g_string_new("any of");
    for (int type = 0; type < TYPE_COUNT; type++)
        g_string_append_printf(types, "%c%s", type ? ',' : ' ', tables[type].type);
    return expect(false, flag, types->str);
}

static bool apply(struct options *options, const struct flag *flag)
{
    switch (flag->code) {
    case 'd':
    case OPTION_DURATION:
        return expect(
            parse_interval(optarg, flag->code == 'd' ? &options->interval : &options->duration),
            flag, "seconds, from 0.01 to 86400");
    case OPTION_MAX_SIZE:
        return expect(parse_size(optarg, 1, &options->max_size), flag,
                      "a size of 1M or more, such as 500M or 2G");
    case OPTION_FAIL_OVER:
        return expect(parse_percentage(optarg, &options->fail_over), flag,
                      "a percentage, such as 5");
    case 'n':
    case OPTION_TOP:
        return expect(
            g_ascii_string_to_unsigned(optarg, 10, 1, UINT32_MAX,
                                       flag->code == 'n' ? &options->count : &options->top, NULL),
            flag, "a whole number above 0");
    case OPTION_FORMAT:
        return expect(parse_format(optarg, &options->format), flag, "text, json, jsonl or csv");
    case OPTION_ONLY:
        return parse_types(optarg, &options->only) || expect_types(flag);
    case OPTION_MAX_MEMORY:
        return expect(parse_size(optarg, MEMORY_LEAST_MIB, &options->memory), flag,
                      "a size of 32M or more, such as 512M or 2G");
    case OPTION_FRAME:
        options->frame = strcmp(optarg, "last") == 0 ? FRAME_LAST : FRAME_SLOWEST;
        return expect(
            options->frame == FRAME_LAST || strcmp(optarg, "slowest") == 0 ||
                g_ascii_string_to_unsigned(optarg, 10, 1, INT64_MAX, &options->frame, NULL),
            flag, "a number from 1, last or slowest");
    case OPTION_RENDERDOC:
        return options->given[SETTING_RENDERDOC] || parse_setting("renderdoc=0", options);
    case OPTION_SET:
        return parse_setting(optarg, options);
    default:
        break;
    }
    options->help |= flag->code == 'h';
    options->version |= flag->code == 'V';
    options->batch |= flag->code == 'b' || flag->code == OPTION_LOG;
    options->force |= flag->code == 'f';
    options->capture = flag->code == 'o' ? optarg : options->capture;
    options->track_locks |= flag->code == OPTION_LOCKS;
    options->track_memory |= flag->code == OPTION_MEMORY;
    options->export_format = flag->code == OPTION_EXPORT_FORMAT ? optarg : options->export_format;
    options->filter = flag->code == OPTION_FILTER ? optarg : options->filter;
    options->log = flag->code == OPTION_LOG ? optarg : options->log;
    options->output = flag->code == OPTION_OUTPUT ? optarg : options->output;
    return true;
}

static bool read_flags(struct options *options, unsigned takes, int count, char **arguments)
{
    struct option long_options[G_N_ELEMENTS(flags) + 1] = {0};
    g_autoptr(GString) letters = g_string_new(takes & TAKES_PROGRAM ? "+:" : ":");
    size_t used = 0;
    for (const struct flag *flag = flags; flag < flags + G_N_ELEMENTS(flags); flag++) {
        if (!(flag->takers & takes) && flag->takers != ~0U)
            continue;
        long_options[used++] =
            (struct option){flag->name, flag->argument != NULL, NULL, flag->code};
        if (flag->code < LONG_ONLY)
            g_string_append_printf(letters, "%c%s", flag->code, flag->argument ? ":" : "");
    }
    for (int code;
         (code = getopt_long(count, arguments, letters->str, long_options, NULL)) != -1;) {
        if (code == '?' || code == ':') {
            char letter[] = {'-', (char)optopt, '\0'};
            bool by_letter =
                code == '?' && optopt && optopt < LONG_ONLY && !strchr(letters->str, optopt);
            complain(code == '?' ? "unknown option '%s'" : "option '%s' needs a value",
                     by_letter ? letter : arguments[optind - 1]);
            return false;
        }
        const struct flag *flag = flags;
        while (flag->code != code)
            flag++;
        if (!apply(options, flag))
            return false;
    }
    return true;
}

bool options_parse(struct options *options, unsigned takes, int count, char **arguments)
{
    *options =
        (struct options){.interval = SECOND, .fail_over = NAN, .memory = TRACE_MEMORY_DEFAULT};
    /* For `record`, "--" is what tells a command from a target. */
    for (int i = 1; takes & TAKES_CAPTURE && i < count; i++) {
        if (strcmp(arguments[i], "--") == 0) {
            options->program = arguments + i + 1;
            arguments[count = i] = NULL;
        }
    }
    if (!read_flags(options, takes, count, arguments))
        return false;
    options->operands = arguments + (takes & TAKES_PROGRAM ? count : optind);
    if (takes & TAKES_PROGRAM)
        options->program = arguments + optind;
    if ((options->track_locks || options->track_memory) && !options->program) {
        complain("--locks and --memory are for a program that zonetop starts");
        return false;
    }
    if (options->format == FORMAT_CSV && options->only & (options->only - 1)) {
        complain("CSV holds one record type: give --only just one");
        return false;
    }
    return true;
}

enum record_type options_csv_type(const struct options *options)
{
    return options->only ? (enum record_type)__builtin_ctz(options->only) : TYPE_ZONE;
}

uint64_t options_top(const struct options *options, enum record_type type, bool brief)
{
    if (!tables[type].top)
        return UINT64_MAX;
    return options->top ? options->top : brief ? tables[type].top : UINT64_MAX;
}

bool options_pass(const struct options *options, const char *text)
{
    return !options->filter || strcasestr(text, options->filter);
}
