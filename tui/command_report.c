/* `zonetop report`: the figures of whole captures. */
#include <stdio.h>

#include "trace/capture_reader.h"
#include "tui/commands.h"
#include "tui/report_events.h"
#include "tui/text_table.h"

struct report {
    const struct options *options;
    const struct trace *trace;
    struct stats *stats;
    char *shortfall;
    GArray *unfinished;
    GArray *texts[2]; /* struct text_row: messages, then alerts */
};

/* Pointers to the items that --filter and --top leave. The first column is what is filtered. */
static GPtrArray *select_rows(const struct report *report, enum record_type type)
{
    const struct options *options = report->options;
    const GArray *all = type < TYPE_MESSAGE ? table_rows(&tables[type], report->stats)
                                            : report->texts[type == TYPE_ALERT];
    const struct table_column *filtered = tables[type].columns + (type == TYPE_MESSAGE);
    uint64_t top = options_top(
        options, type, options->format == FORMAT_TEXT && type != TYPE_ZONE && !options->only);
    GPtrArray *rows = g_ptr_array_new();
    for (uint32_t i = 0;
         i < all->len && rows->len < top && (!options->only || options->only & 1U << type); i++)
        if (type == TYPE_STATUS || options_pass(options, column_text(filtered, row_at(all, i))))
            g_ptr_array_add(rows, (void *)row_at(all, i));
    return rows;
}

static json_t *json_rows(const struct report *report, enum record_type type)
{
    g_autoptr(GPtrArray) rows = select_rows(report, type);
    json_t *array = json_array();
    for (uint32_t i = 0; i < rows->len; i++) {
        const struct process *process = type < TYPE_MESSAGE ? row_process(rows->pdata[i]) : NULL;
        json_t *object = process ? json_pack("{s:I, s:o}", "pid", (json_int_t)process->is.pid,
                                             "host", json_text(process->host))
                                 : json_object();
        columns_json(&tables[type], rows->pdata[i], object);
        if (process && type == TYPE_STATUS)
            json_object_update_new(
                object, json_pack("{s:n, s:o}", "rank", "command", json_text(process->command)));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *json_commands(const struct report *report)
{
    g_autoptr(GPtrArray) rows = select_rows(report, TYPE_COMMAND);
    json_t *object = json_object();
    for (uint32_t i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        json_object_set_new(object, row->text, json_integer((json_int_t)MIN(row->count, 0x1p62)));
    }
    return object;
}

static double duration(const struct report *report)
{
    return (double)(report->trace->is.end - report->trace->is.start);
}

static void print_json(const struct report *report)
{
    json_t *open = json_array();
    for (uint32_t i = 0; i < report->unfinished->len; i++) {
        const struct unfinished *entry = &g_array_index(report->unfinished, struct unfinished, i);
        json_array_append_new(
            open, columns_json(&open_table, entry,
                               json_pack("{s:I}", "pid", (json_int_t)entry->process->is.pid)));
    }
    json_t *object =
        json_pack("{s:I, s:b, s:o, s:I, s:o}", "duration_ns", (json_int_t)duration(report),
                  "complete", !report->shortfall, "incomplete_because",
                  report->shortfall ? json_text(report->shortfall) : json_null(), "lost",
                  (json_int_t)MIN(report->stats->all.lost, 0x1p62), "open", open);
    for (enum record_type type = 0; type < TYPE_ALERT; type++)
        json_object_set_new(object, tables[type].report_key,
                            type == TYPE_COMMAND ? json_commands(report) : json_rows(report, type));
    json_object_set_new(object, "messages_omitted",
                        json_integer((json_int_t)report->trace->log.first));
    text_table_print_json(object);
}

static void print_section(const struct table *table, const GPtrArray *rows)
{
    if (rows->len)
        putchar('\n');
    text_table_print(table, rows);
}

static void print_text(const struct report *report)
{
    g_autofree char *state = text_clean(report->shortfall ? report->shortfall : "complete", "");
    printf("%s, %.0f events, lost %.0f, %s\n", phrase_time(duration(report), SPELL_ASCII).text,
           report->stats->all.events, report->stats->all.lost, state);
    for (enum record_type type = 0; type < TYPE_COUNT; type++) {
        g_autoptr(GPtrArray) rows = select_rows(report, type);
        if (type < TYPE_MESSAGE || report->options->only)
            print_section(&tables[type], rows);
    }
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (uint32_t i = 0; !report->options->only && i < report->unfinished->len; i++)
        g_ptr_array_add(open, &g_array_index(report->unfinished, struct unfinished, i));
    print_section(&open_table, open);

    bool estimates = false;
    for (uint32_t i = 0; i < report->stats->zones->len; i++)
        estimates |= g_array_index(report->stats->zones, struct row, i).self_estimated;
    if (estimates)
        puts("\n~ marks an estimate from the calls that were timed. Counts are exact.");
}

static void read_log(struct report *report)
{
    const struct log *log = &report->trace->log;
    for (int i = 0; i < 2; i++)
        report->texts[i] = g_array_new(false, false, sizeof(struct text_row));
    for (uint64_t number = log->first; number < log->count; number++) {
        const struct log_line *line = log_get(log, number);
        struct text_row row = {.thread = line->is.kind == LOG_MESSAGE
                                             ? trace_lane(report->trace, line->is.lane)->name
                                             : "",
                               .text = line->text};
        g_array_append_val(report->texts[line->is.kind == LOG_NOTICE], row);
        if (line->is.kind == LOG_NOTICE)
            complain("%s", line->text);
    }
    if (report->shortfall && !report->trace->damage)
        complain("%s", report->shortfall);
}

int command_report(const struct options *options)
{
    g_autofree char *error = NULL;
    struct captures *captures =
        captures_open(options->operands, options->memory, options->frame, &error);
    if (!captures) {
        complain("%s", error);
        return EXIT_FAILURE;
    }
    if (options->frame) {
        int status = report_events(captures_trace(captures), options);
        captures_close(captures);
        return status;
    }
    const struct trace *trace = captures_trace(captures);
    struct report report = {.options = options,
                            .trace = trace,
                            .stats = stats_new(trace, WINDOW_WHOLE, trace->is.end, false),
                            .shortfall = trace_shortfall(trace),
                            .unfinished = stats_unfinished(trace)};
    read_log(&report);
    if (options->format == FORMAT_CSV) {
        g_autoptr(GPtrArray) rows = select_rows(&report, options_csv_type(options));
        text_table_print_csv(&tables[options_csv_type(options)], rows);
        if (report.stats->all.lost)
            complain("%.0f events were lost", report.stats->all.lost);
    } else {
        (options->format == FORMAT_JSON ? print_json : print_text)(&report);
    }
    g_array_unref(report.texts[0]);
    g_array_unref(report.texts[1]);
    g_array_unref(report.unfinished);
    g_free(report.shortfall);
    stats_free(report.stats);
    captures_close(captures);
    return EXIT_SUCCESS;
}
