#include "tui/text_table.h"

#include <stdio.h>
#include <string.h>

#define TEXT_WIDTH_LIMIT 60

static char *cell_text(const struct table_column *column, const void *row)
{
    return row ? column_words(column, row, SPELL_ASCII, true) : g_strdup(column->heading);
}

static int cell_width(const char *text, int limit)
{
    g_autofree char *clean = text_clean(text, "");
    int width = 0;
    for (const char *at = clean; *at && width < limit; at = g_utf8_next_char(at))
        width += text_char_width(g_utf8_get_char(at));
    return width;
}

/* Row -1 is the heading. */
static const void *line_at(const GPtrArray *rows, int index)
{
    return index < 0 ? NULL : rows->pdata[index];
}

void text_table_print(const struct table *table, const GPtrArray *rows)
{
    bool in_sentences = table == &tables[TYPE_VERDICT] || table == &event_table;
    g_autoptr(GArray) widths = g_array_new(false, true, sizeof(int));
    EACH_COLUMN(table, column, IN_REPORT) {
        int width = 0;
        int limit =
            column->type == VALUE_TEXT && in_sentences ? 4 * TEXT_WIDTH_LIMIT : TEXT_WIDTH_LIMIT;
        for (int i = column_wanted(column, rows) ? -1 : (int)rows->len; i < (int)rows->len; i++) {
            g_autofree char *text = cell_text(column, line_at(rows, i));
            width = MAX(width, cell_width(text, limit));
        }
        g_array_append_val(widths, width);
    }
    for (int i = -1; rows->len && i < (int)rows->len; i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        uint32_t shown = 0;
        EACH_COLUMN(table, column, IN_REPORT) {
            int width = g_array_index(widths, int, shown++);
            if (!width)
                continue;
            g_autofree char *text = cell_text(column, line_at(rows, i));
            g_autofree char *cell = column->type == VALUE_TEXT
                                        ? text_fit(text, width)
                                        : g_strdup_printf("%*s", width, text);
            g_string_append_printf(line, "%s  ", cell);
        }
        puts(g_strchomp(line->str));
    }
}

void text_table_print_csv(const struct table *table, const GPtrArray *rows)
{
    for (int i = -1; i < (int)rows->len; i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        if (i < 0)
            columns_csv_heading(table, line);
        else
            columns_csv(table, rows->pdata[i], line);
        puts(line->str);
    }
}

void text_table_print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_STYLE | JSON_INDENT(1));
    putchar('\n');
    json_decref(value);
}
