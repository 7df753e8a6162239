/* The table of columns, which is in tables.c, and the forms of its values. It drives the screen,
 * text, CSV and JSON. */
#ifndef TUI_COLUMNS_H
#define TUI_COLUMNS_H

#include <jansson.h>

#include "trace/cpu_stats.h"
#include "trace/gpu_stats.h"
#include "tui/text.h"

enum record_type {
    TYPE_STATUS,
    TYPE_ZONE,
    TYPE_GPU,
    TYPE_FRAME,
    TYPE_PLOT,
    TYPE_VERDICT,
    TYPE_IDLE,
    TYPE_KERNEL,
    TYPE_STALL,
    TYPE_DEVICE,
    TYPE_COMMAND,
    TYPE_STATISTIC,
    TYPE_SAMPLE,
    TYPE_THREAD,
    TYPE_LOCK,
    TYPE_BLOCK,
    TYPE_POOL,
    TYPE_ALLOCATION,
    TYPE_MESSAGE,
    TYPE_ALERT,
    TYPE_COUNT
};

enum value_type {
    VALUE_TEXT, /* NULL is unknown */
    VALUE_FLAG,
    VALUE_COUNT,
    VALUE_RATE,
    VALUE_TIME,
    VALUE_SHARE,
    VALUE_BYTES,
    VALUE_TRAFFIC, /* bytes a second */
    VALUE_REAL
};

/* Where a column appears. */
enum {
    IN_DATA = 1,   /* JSON and CSV */
    IN_LINE = 2,   /* text batch output */
    IN_REPORT = 4, /* text report */
    IN_SCREEN = 8,
};

struct table_column {
    const char *key;
    const char *heading;
    enum value_type type;
    unsigned where;
    int rank; /* on a narrow screen, higher ranks are left out first */
    size_t offset;
    size_t estimate_offset; /* of the flag that marks it as an estimate; 0 if it never is one */
    size_t name_offset;     /* of the struct name behind a text, which people see in brief; or 0 */
    bool optional;          /* left out for people while no row has a value */
};

struct table {
    const char *type;
    const struct table_column *columns; /* ends with one that has no key */
    const char *report_key;
    size_t rows; /* the offset in struct stats of its rows, each of which begins with its process */
    uint64_t top; /* how many rows text shows unless told; 0 if --top does not apply */
};

/* A row of a message or an alert. */
struct text_row {
    const char *thread;
    const char *text;
};

extern const struct table tables[TYPE_COUNT];
extern const struct table open_table; /* of struct unfinished */
extern const struct table event_table;
extern const struct table comparison_table;

#define EACH_COLUMN(table, column, mask)                                                           \
    for (const struct table_column *column = (table)->columns; column->key; column++)              \
        if (column->where & (mask))

static inline const GArray *table_rows(const struct table *table, const struct stats *stats)
{
    return *(GArray *const *)((const char *)stats + table->rows);
}

static inline const void *row_at(const GArray *rows, uint32_t index)
{
    return rows->data + (size_t)index * g_array_get_element_size((GArray *)rows);
}

static inline const struct process *row_process(const void *row)
{
    return *(const struct process *const *)row;
}

/* Whether the row has a value there. */
bool column_known(const struct table_column *column, const void *row);

/* Whether a column is worth its room among these rows. */
bool column_wanted(const struct table_column *column, const GPtrArray *rows);

/* Any column's value for people, as column_phrase() gives it. */
char *column_words(const struct table_column *column, const void *row, enum spelling spelling,
                   bool exact);

const char *column_text(const struct table_column *column, const void *row);
double column_number(const struct table_column *column, const void *row);

/* For people. An estimate begins with "~". With `exact`, counts are written out in full. */
struct phrase column_phrase(const struct table_column *column, const void *row,
                            enum spelling spelling, bool exact);

/* Adds the row's fields to a JSON object, and returns it. */
json_t *columns_json(const struct table *table, const void *row, json_t *object);
json_t *json_text(const char *text);

/* Each appends the row's fields to a line, with a comma before every one but a line's first. */
void columns_csv_heading(const struct table *table, GString *line);
void columns_csv(const struct table *table, const void *row, GString *line);
void csv_text(const char *text, GString *line);

/* JSON in ASCII alone, so that it holds nothing that a terminal would act on. */
#define JSON_STYLE (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

#endif
