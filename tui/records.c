#include "tui/records.h"

#include <inttypes.h>
#include <string.h>

#define TEXT_NAME_WIDTH 120

struct stamp {
    int64_t time;
    const struct process *process; /* may be NULL */
    double interval;               /* 0 for a message or an alert */
};

static bool wanted(const struct options *options, enum record_type type)
{
    if (options->format == FORMAT_CSV)
        return type == options_csv_type(options);
    if (options->only)
        return options->only & 1U << type;
    if (type == TYPE_KERNEL)
        return false; /* each has a zone's line */
    return options->format == FORMAT_JSON || (type != TYPE_PLOT && type != TYPE_MESSAGE);
}

/* Quoted where a reader of key=value pairs would otherwise be misled. */
static void append_word(GString *line, const char *key, const char *text)
{
    g_autofree char *clean = text_clean(text, "");
    g_autoptr(GString) word = g_string_new(clean);
    const char *quote = !*clean || strpbrk(clean, " =\"") ? "\"" : "";
    g_string_replace(word, "\"", "\\\"", 0);
    g_string_append_printf(line, " %s=%s%s%s", key, quote, word->str, quote);
}

void records_append_text(GString *line, enum record_type type, const void *row)
{
    EACH_COLUMN(&tables[type], column, IN_LINE) {
        if (column->optional && !column_known(column, row))
            continue;
        if (column->type == VALUE_TEXT) {
            g_autofree char *words = column_words(column, row, SPELL_COMPACT, true);
            g_autofree char *cut =
                column->name_offset ? g_strchomp(text_fit(words, TEXT_NAME_WIDTH)) : NULL;
            append_word(line, column->key, cut ? cut : words);
        } else {
            /* The value carries its own unit. */
            int length = (int)strlen(column->key) - (g_str_has_suffix(column->key, "_ns") ? 3 : 0);
            g_string_append_printf(line, " %.*s=%s", length, column->key,
                                   column_phrase(column, row, SPELL_COMPACT, true).text);
        }
    }
}

/* A status record also says where each thread is, which is all that a hung program has to tell. */
static void add_open_zones(const struct records *records, const struct process *process,
                           json_t *object, GString *line)
{
    g_autoptr(GArray) list = stats_unfinished(records->trace);
    g_autoptr(GString) words = g_string_new(NULL);
    json_t *array = json_array();
    const char *thread = NULL;
    for (uint32_t i = 0; i < list->len; i++) {
        const struct unfinished *entry = &g_array_index(list, struct unfinished, i);
        if (entry->process != process)
            continue;
        json_array_append_new(array, columns_json(&open_table, entry, json_object()));
        if (entry->thread != thread)
            g_string_append_printf(words, "%s%s:", thread ? " " : "", entry->thread);
        else if (strcmp(entry->kind, "gpu") == 0)
            continue; /* a queue's oldest work says where it is */
        g_autofree char *name = entry->named ? name_brief(entry->named) : g_strdup(entry->name);
        g_string_append_printf(words, "%s%s", entry->thread == thread ? ">" : "", name);
        thread = entry->thread;
    }
    if (object)
        json_object_set(object, "open", array);
    json_decref(array);
    g_autofree char *cut = text_fit(words->str, TEXT_NAME_WIDTH);
    if (!object && words->len)
        append_word(line, "open", g_strchomp(cut));
}

static void write_record(struct records *records, enum record_type type, struct stamp stamp,
                         const void *row)
{
    if (!wanted(records->options, type))
        return;
    struct phrase time = phrase_timestamp(stamp.time + records->trace->is.epoch);
    const char *host = stamp.process ? stamp.process->host : g_get_host_name();
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *pid =
        stamp.process ? g_strdup_printf("%" PRId64, stamp.process->is.pid) : NULL;

    if (records->options->format == FORMAT_JSON) {
        json_t *object = json_pack("{s:s, s:s, s:o, s:o}", "type", tables[type].type, "time",
                                   time.text, "host", json_text(host), "pid",
                                   pid ? json_integer(stamp.process->is.pid) : json_null());
        if (stamp.interval)
            json_object_set_new(object, "interval_ns", json_integer((json_int_t)stamp.interval));
        columns_json(&tables[type], row, object);
        if (type == TYPE_STATUS)
            add_open_zones(records, stamp.process, object, NULL);
        g_autofree char *text = json_dumps(object, JSON_STYLE | JSON_COMPACT);
        json_decref(object);
        g_string_append(line, text);
    } else if (records->options->format == FORMAT_CSV) {
        csv_text(time.text, line);
        csv_text(host, line);
        g_string_append_printf(line, ",%s", pid ? pid : "");
        columns_csv(&tables[type], row, line);
    } else {
        g_string_append_printf(line, "%s %s", time.text, tables[type].type);
        append_word(line, "host", host);
        append_word(line, "pid", pid ? pid : "-");
        records_append_text(line, type, row);
        if (type == TYPE_STATUS)
            add_open_zones(records, stamp.process, NULL, line);
    }
    outlet_add(&records->outlet, g_string_append_c(line, '\n'));
}

void records_begin(struct records *records)
{
    if (records->options->format != FORMAT_CSV)
        return;
    g_autoptr(GString) line = g_string_new("time,host,pid");
    columns_csv_heading(&tables[options_csv_type(records->options)], line);
    outlet_add(&records->outlet, g_string_append_c(line, '\n'));
}

/* Said on stderr too where the records would not show it, so that a loss is never silent. */
static void warn(struct records *records, struct stamp stamp, char *text)
{
    stamp.interval = 0;
    if (!wanted(records->options, TYPE_ALERT))
        complain("%s", text);
    write_record(records, TYPE_ALERT, stamp, &(struct text_row){.text = text});
    g_free(text);
}

static void write_status(struct records *records, const struct stats *stats, struct stamp stamp)
{
    /* What this viewer missed belongs to no one process. It goes on the first line. */
    double missed = stats->all.lost;
    for (uint32_t i = 0; i < stats->processes->len; i++)
        missed -= g_array_index(stats->processes, struct process_row, i).lost;
    for (uint32_t i = 0; i < stats->processes->len; i++) {
        struct process_row row = g_array_index(stats->processes, struct process_row, i);
        if (!row.reported && !row.process->is.running)
            continue;
        stamp.process = row.process;
        row.lost += missed;
        missed = 0;
        write_record(records, TYPE_STATUS, stamp, &row);
        if (row.lost)
            warn(records, stamp,
                 g_strdup_printf("%.0f events were lost; counts stay exact and times are estimated",
                                 row.lost));
        else if (row.fill > RING_WARNING)
            warn(
                records, stamp,
                g_strdup_printf("a ring of %s was %s full", row.name, phrase_share(row.fill).text));
    }
    if (!stats->processes->len || missed)
        write_record(records, TYPE_STATUS, stamp,
                     &(struct process_row){.name = "", .state = "none", .lost = missed});
}

static void write_rows(struct records *records, enum record_type type, const struct stats *stats,
                       struct stamp stamp)
{
    const struct options *options = records->options;
    const GArray *rows = table_rows(&tables[type], stats);
    uint64_t limit = options_top(options, type, options->format == FORMAT_TEXT);
    for (uint32_t i = 0; i < rows->len && limit; i++) {
        const void *row = row_at(rows, i);
        if (!options_pass(options, column_text(tables[type].columns, row)))
            continue;
        stamp.process = row_process(row);
        write_record(records, type, stamp, row);
        limit--;
    }
}

void records_interval(struct records *records, int64_t now)
{
    struct stats *stats = stats_new(records->trace, WINDOW_LAST_CUT, now, true);
    struct stamp stamp = {.time = now, .interval = stats->duration};
    write_status(records, stats, stamp);
    for (enum record_type type = TYPE_STATUS + 1; type < TYPE_MESSAGE; type++)
        write_rows(records, type, stats, stamp);
    stats_free(stats);
}

void records_line(struct records *records, const struct log_line *line)
{
    struct stamp stamp = {.time = line->is.time ? line->is.time : clock_now()};
    if (line->is.kind == LOG_NOTICE) {
        warn(records, stamp, g_strdup(line->text));
    } else if (line->is.kind == LOG_MESSAGE && options_pass(records->options, line->text)) {
        const struct lane *lane = trace_lane(records->trace, line->is.lane);
        stamp.process = trace_process(records->trace, lane->is.process);
        write_record(records, TYPE_MESSAGE, stamp, &(struct text_row){lane->name, line->text});
    }
}
