#include "tui/screen/sheet.h"

#include <string.h>

#include "tui/screen/grid.h"

#define HIGHEST_RANK 9
#define TEXT_WIDTH_LIMIT 28
#define ROWS_MEASURED 200

struct sheet {
    const struct table *table;
    const GPtrArray *rows;
    int rank;
    size_t text_limit;
};

static int width_of(const struct sheet *sheet, const struct table_column *column)
{
    if (column->rank > sheet->rank || !column_wanted(column, sheet->rows))
        return 0;
    if (column->type != VALUE_TEXT)
        return grid_number_width(column);
    size_t width = strlen(column->heading);
    for (uint32_t i = 0; i < MIN(sheet->rows->len, ROWS_MEASURED); i++) {
        g_autofree char *words =
            column_words(column, sheet->rows->pdata[i], glyphs->spelling, false);
        g_autofree char *clean = text_clean(words, "");
        width = MAX(width, strnlen(clean, sheet->text_limit));
    }
    return (int)width + 2;
}

static int total_width(const struct sheet *sheet)
{
    int width = 0;
    EACH_COLUMN(sheet->table, column, IN_SCREEN)
        width += width_of(sheet, column);
    return width;
}

static void draw_cell(const struct table_column *column, const void *row, struct rect cell,
                      attr_t style)
{
    g_autofree char *text =
        row ? column_words(column, row, glyphs->spelling, false) : g_strdup(column->heading);
    if (column->type == VALUE_TEXT)
        draw_format(&cell, style, "%s%s", cell.x ? "  " : " ", *text ? text : "-");
    else
        draw_right(&cell, style, "%s", text);
}

void sheet_draw(const struct table *table, const GPtrArray *rows, int marked, struct rect area)
{
    struct sheet sheet = {table, rows, HIGHEST_RANK,
                          (size_t)MAX(TEXT_WIDTH_LIMIT, area.width * 2 / 5)};
    while (sheet.rank && total_width(&sheet) > area.width)
        sheet.rank--;
    int first = MAX(marked + 2 - area.height, 0);
    int count = MIN((int)rows->len - first, area.height - 1);
    draw_fill((struct rect){area.x, area.y, area.width, MIN(area.height, 1)}, styles.heading, " ");
    if (marked >= 0 && count > 0)
        draw_fill((struct rect){area.x, area.y + 1 + marked - first, area.width, 1},
                  styles.selected, " ");
    int left = total_width(&sheet);
    EACH_COLUMN(table, column, IN_SCREEN) {
        int width = width_of(&sheet, column);
        left -= width;
        struct rect cells =
            rect_cut_left(&area, width && !left && column->type == VALUE_TEXT ? area.width : width);
        for (int i = -1; width && i < count; i++)
            draw_cell(column, i < 0 ? NULL : rows->pdata[first + i], rect_cut_top(&cells, 1),
                      i < 0                 ? styles.heading
                      : first + i == marked ? styles.selected
                                            : styles.plain);
    }
}

GPtrArray *sheet_rows(const GArray *rows)
{
    GPtrArray *pointers = g_ptr_array_sized_new(rows->len);
    for (uint32_t i = 0; i < rows->len; i++)
        g_ptr_array_add(pointers, (void *)row_at(rows, i));
    return pointers;
}
