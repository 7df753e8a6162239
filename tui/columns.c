#include "tui/columns.h"

#include <math.h>
#include <string.h>

#define ANYWHERE (IN_DATA | IN_LINE | IN_REPORT | IN_SCREEN)

#define ROW(member) .offset = offsetof(struct row, member)
#define SAMPLED(member) ROW(member), .estimate_offset = offsetof(struct row, estimated)
#define SELF(member) ROW(member), .estimate_offset = offsetof(struct row, self_estimated)
#define QUEUE(member) .offset = offsetof(struct queue_row, member)
#define ASSUMED(member) QUEUE(member), .estimate_offset = offsetof(struct queue_row, estimated)
#define PROCESS(member) .offset = offsetof(struct process_row, member)
#define TEXT(member) .offset = offsetof(struct text_row, member)
#define OPEN(member) .offset = offsetof(struct unfinished, member)

static const struct table_column zone_columns[] = {
    {"name", "NAME", VALUE_TEXT, ANYWHERE, 0, ROW(text)},
    {"kind", "KIND", VALUE_TEXT, IN_DATA | IN_LINE | IN_REPORT, 0, ROW(kind)},
    {"count", "CALLS", VALUE_COUNT, ANYWHERE, 4, ROW(count)},
    {"rate", "CALLS/s", VALUE_RATE, IN_SCREEN, 2, ROW(rate)},
    {"self_share", "SELF", VALUE_SHARE, IN_SCREEN, 0, SELF(self_share)},
    {"total_share", "TOTAL", VALUE_SHARE, IN_SCREEN, 3, SAMPLED(total_share)},
    {"total_ns", "TIME", VALUE_TIME, ANYWHERE, 5, SAMPLED(total)},
    {"self_ns", "SELF TIME", VALUE_TIME, ANYWHERE, 8, SELF(self)},
    {"mean_ns", "MEAN", VALUE_TIME, IN_SCREEN, 9, SAMPLED(mean)},
    {"min_ns", "MIN", VALUE_TIME, IN_DATA | IN_SCREEN, 7, SAMPLED(least)},
    {"p50_ns", "P50", VALUE_TIME, ANYWHERE, 1, SAMPLED(median)},
    {"p99_ns", "P99", VALUE_TIME, ANYWHERE, 3, SAMPLED(p99)},
    {"max_ns", "MAX", VALUE_TIME, IN_DATA | IN_REPORT | IN_SCREEN, 6, SAMPLED(most)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, ROW(estimated)},
    {"self_estimated", "", VALUE_FLAG, IN_DATA, 0, ROW(self_estimated)},
    {0},
};

static const struct table_column frame_columns[] = {
    {"name", "FRAMES", VALUE_TEXT, ANYWHERE, 0, ROW(text)},
    {"count", "COUNT", VALUE_COUNT, ANYWHERE, 1, ROW(count)},
    {"rate", "FRAMES/s", VALUE_RATE, IN_SCREEN, 2, ROW(rate)},
    {"mean_ns", "MEAN", VALUE_TIME, IN_DATA | IN_REPORT | IN_SCREEN, 3, SAMPLED(mean)},
    {"min_ns", "MIN", VALUE_TIME, IN_DATA | IN_REPORT | IN_SCREEN, 4, SAMPLED(least)},
    {"p50_ns", "P50", VALUE_TIME, ANYWHERE, 0, SAMPLED(median)},
    {"p99_ns", "P99", VALUE_TIME, ANYWHERE, 0, SAMPLED(p99)},
    {"max_ns", "MAX", VALUE_TIME, ANYWHERE, 1, SAMPLED(most)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, ROW(estimated)},
    {0},
};

static const struct table_column plot_columns[] = {
    {"name", "PLOT", VALUE_TEXT, ANYWHERE, 0, ROW(text)},
    {"count", "POINTS", VALUE_COUNT, ANYWHERE, 0, ROW(count)},
    {"last", "LAST", VALUE_REAL, ANYWHERE, 0, ROW(last)},
    {"min", "MIN", VALUE_REAL, ANYWHERE, 0, ROW(least)},
    {"mean", "MEAN", VALUE_REAL, ANYWHERE, 0, ROW(mean)},
    {"max", "MAX", VALUE_REAL, ANYWHERE, 0, ROW(most)},
    {0},
};

static const struct table_column queue_columns[] = {
    {"name", "GPU QUEUE", VALUE_TEXT, ANYWHERE, 0, QUEUE(name)},
    {"device", "", VALUE_COUNT, IN_DATA, 0, QUEUE(device)},
    {"device_name", "", VALUE_TEXT, IN_DATA, 0, QUEUE(device_name)},
    {"queue", "", VALUE_COUNT, IN_DATA, 0, QUEUE(number)},
    {"count", "ITEMS", VALUE_COUNT, ANYWHERE, 0, QUEUE(items)},
    {"busy", "BUSY", VALUE_SHARE, ANYWHERE, 0, ASSUMED(busy_share)},
    {"depth_mean", "MEAN DEPTH", VALUE_RATE, ANYWHERE, 0, ASSUMED(depth_mean)},
    {"depth_max", "MAX DEPTH", VALUE_COUNT, ANYWHERE, 0, ASSUMED(depth_most)},
    {"estimated", "", VALUE_FLAG, IN_DATA, 0, QUEUE(estimated)},
    {0},
};

static const struct table_column status_columns[] = {
    {"name", "PROCESS", VALUE_TEXT, ANYWHERE, 0, PROCESS(name)},
    {"state", "STATE", VALUE_TEXT, ANYWHERE, 0, PROCESS(state)},
    {"events", "EVENTS", VALUE_COUNT, ANYWHERE, 0, PROCESS(events)},
    {"overhead", "OVERHEAD", VALUE_SHARE, ANYWHERE, 0, PROCESS(overhead),
     .estimate_offset = offsetof(struct process_row, estimated)},
    {"ring_fill", "RING", VALUE_SHARE, ANYWHERE, 0, PROCESS(fill)},
    {"lag_ns", "LAG", VALUE_TIME, ANYWHERE, 0, PROCESS(lag)},
    {"lost", "LOST", VALUE_COUNT, ANYWHERE, 0, PROCESS(lost)},
    {"overhead_estimated", "", VALUE_FLAG, IN_DATA, 0, PROCESS(estimated)},
    {0},
};

static const struct table_column message_columns[] = {
    {"thread", "THREAD", VALUE_TEXT, ANYWHERE, 0, TEXT(thread)},
    {"text", "TEXT", VALUE_TEXT, ANYWHERE, 0, TEXT(text)},
    {0},
};

static const struct table_column open_columns[] = {
    {"thread", "STILL OPEN ON", VALUE_TEXT, ANYWHERE, 0, OPEN(thread)},
    {"name", "NAME", VALUE_TEXT, ANYWHERE, 0, OPEN(name)},
    {"kind", "", VALUE_TEXT, IN_DATA, 0, OPEN(kind)},
    {0},
};

const struct table tables[TYPE_COUNT] = {
    [TYPE_STATUS] = {"status", status_columns},    [TYPE_ZONE] = {"zone", zone_columns},
    [TYPE_GPU] = {"gpu", queue_columns},           [TYPE_FRAME] = {"frame", frame_columns},
    [TYPE_PLOT] = {"plot", plot_columns},          [TYPE_MESSAGE] = {"message", message_columns},
    [TYPE_ALERT] = {"alert", message_columns + 1},
};

const struct table open_table = {"open", open_columns};

static const void *member(const void *row, size_t offset)
{
    return (const char *)row + offset;
}

const char *column_text(const struct table_column *column, const void *row)
{
    return *(const char *const *)member(row, column->offset);
}

double column_number(const struct table_column *column, const void *row)
{
    return *(const double *)member(row, column->offset);
}

struct phrase column_phrase(const struct table_column *column, const void *row,
                            enum spelling spelling, bool exact)
{
    double number = column_number(column, row);
    struct phrase plain = column->type == VALUE_TIME    ? phrase_time(number, spelling)
                          : column->type == VALUE_SHARE ? phrase_share(number)
                          : column->type == VALUE_REAL  ? phrase_value(number)
                                                        : phrase_count(number);
    if (exact && column->type == VALUE_COUNT)
        g_snprintf(plain.text, sizeof plain.text, "%.0f", number);
    if (!column->estimate_offset || !*(const bool *)member(row, column->estimate_offset) ||
        isnan(number))
        return plain;
    struct phrase marked = {"~"};
    g_strlcat(marked.text, plain.text, sizeof marked.text);
    return marked;
}

json_t *json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

static json_t *column_json(const struct table_column *column, const void *row)
{
    if (column->type == VALUE_TEXT)
        return json_text(column_text(column, row));
    if (column->type == VALUE_FLAG)
        return json_boolean(*(const bool *)member(row, column->offset));
    double number = column_number(column, row);
    if (!isfinite(number))
        return json_null();
    if ((column->type == VALUE_COUNT || column->type == VALUE_TIME) && fabs(number) < 0x1p62)
        return json_integer(llround(number));
    return json_real(column->type == VALUE_REAL ? number : round(number * 1e6) / 1e6);
}

json_t *columns_json(const struct table *table, const void *row, json_t *object)
{
    EACH_COLUMN(table, column, IN_DATA)
        json_object_set_new(object, column->key, column_json(column, row));
    return object;
}

static void separate(GString *line)
{
    if (line->len)
        g_string_append_c(line, ',');
}

void csv_text(const char *text, GString *line)
{
    g_autofree char *clean = text_clean(text, "\n");
    g_autoptr(GString) field = g_string_new(clean);
    /* A spreadsheet would take these for the start of a formula. */
    if (*clean && strchr("=+-@", *clean))
        g_string_prepend_c(field, '\'');
    const char *quote = strpbrk(clean, "\",;\n") ? "\"" : "";
    g_string_replace(field, "\"", "\"\"", 0);
    separate(line);
    g_string_append_printf(line, "%s%s%s", quote, field->str, quote);
}

void columns_csv_heading(const struct table *table, GString *line)
{
    EACH_COLUMN(table, column, IN_DATA)
        csv_text(column->key, line);
}

void columns_csv(const struct table *table, const void *row, GString *line)
{
    EACH_COLUMN(table, column, IN_DATA) {
        if (column->type == VALUE_TEXT) {
            csv_text(column_text(column, row), line);
            continue;
        }
        json_t *value = column_json(column, row);
        char text[40];
        size_t length = json_is_null(value)
                            ? 0
                            : json_dumpb(value, text, sizeof text, JSON_STYLE | JSON_ENCODE_ANY);
        json_decref(value);
        separate(line);
        g_string_append_len(line, text, (gssize)length);
    }
}
