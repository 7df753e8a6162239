#include "tui/columns.h"

#include <math.h>
#include <string.h>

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

bool column_known(const struct table_column *column, const void *row)
{
    return column->type == VALUE_TEXT
               ? column_text(column, row) != NULL
               : column->type == VALUE_FLAG || !isnan(column_number(column, row));
}

bool column_wanted(const struct table_column *column, const GPtrArray *rows)
{
    for (uint32_t i = 0; column->optional && i < rows->len; i++)
        if (column_known(column, rows->pdata[i]))
            return true;
    return !column->optional;
}

char *column_words(const struct table_column *column, const void *row, enum spelling spelling,
                   bool exact)
{
    if (column->type != VALUE_TEXT)
        return g_strdup(column_phrase(column, row, spelling, exact).text);
    const struct name *name =
        column->name_offset ? *(const struct name *const *)member(row, column->name_offset) : NULL;
    return name ? name_brief(name)
                : g_strdup(column_known(column, row) ? column_text(column, row) : "-");
}

static struct phrase phrase_traffic(double bytes, const char *suffix, enum spelling spelling)
{
    struct phrase phrase = {"-"};
    if (isnan(bytes))
        return phrase;
    phrase = phrase_bytes(bytes);
    char *gap = spelling == SPELL_COMPACT ? strchr(phrase.text, ' ') : NULL;
    if (gap)
        memmove(gap, gap + 1, strlen(gap));
    g_strlcat(phrase.text, suffix, sizeof phrase.text);
    return phrase;
}

struct phrase column_phrase(const struct table_column *column, const void *row,
                            enum spelling spelling, bool exact)
{
    double number = column_number(column, row);
    struct phrase plain = column->type == VALUE_TIME      ? phrase_time(number, spelling)
                          : column->type == VALUE_SHARE   ? phrase_share(number)
                          : column->type == VALUE_BYTES   ? phrase_traffic(number, "", spelling)
                          : column->type == VALUE_TRAFFIC ? phrase_traffic(number, "/s", spelling)
                          : column->type == VALUE_REAL    ? phrase_value(number)
                                                          : phrase_count(number);
    if (exact && column->type == VALUE_COUNT && !isnan(number))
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
    if (!column_known(column, row))
        return json_null();
    if (column->type == VALUE_TEXT)
        return json_text(column_text(column, row));
    if (column->type == VALUE_FLAG)
        return json_boolean(*(const bool *)member(row, column->offset));
    double number = column_number(column, row);
    if (!isfinite(number))
        return json_null();
    bool whole = column->type == VALUE_COUNT || column->type == VALUE_TIME ||
                 column->type == VALUE_BYTES || column->type == VALUE_TRAFFIC;
    if (whole && fabs(number) < 0x1p62)
        return json_integer(llround(number));
    return json_real(column->type == VALUE_REAL ? number : round(number * 1e6) / 1e6);
}

json_t *columns_json(const struct table *table, const void *row, json_t *object)
{
    /* An open zone has no launcher to be unknown. */
    EACH_COLUMN(table, column, IN_DATA)
        if (table != &open_table || column_known(column, row))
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
        if (column->type == VALUE_TEXT && column_known(column, row)) {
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
