#include "tui/screen/grid.h"

#include <string.h>

#define NAME_WIDTH_LEAST 16
#define NAME_WIDTH_WANTED 44

struct layout {
    uint32_t columns; /* bits by position */
    int names;
};

int grid_number_width(const struct table_column *column)
{
    int widest = column->type == VALUE_TRAFFIC                               ? 11
                 : column->type == VALUE_BYTES && column->estimate_offset    ? 10
                 : column->type == VALUE_TIME || column->type == VALUE_BYTES ? 8
                                                                             : 6;
    return MAX(widest, (int)strlen(column->heading) + 1) + 1;
}

static bool shown(const struct grid *grid, const struct table_column *column, int rank)
{
    return column->type != VALUE_TEXT &&
           (column == grid->sort || (column->rank <= rank && column_wanted(column, grid->rows)));
}

static int names_width(const struct grid *grid, size_t limit)
{
    size_t width = NAME_WIDTH_LEAST;
    for (uint32_t i = 0; i < grid->rows->len; i++)
        width = MAX(width, strnlen(((const struct row *)grid->rows->pdata[i])->text, limit) + 8);
    return (int)width;
}

static int numbers_width(const struct grid *grid, int rank)
{
    int width = 0;
    EACH_COLUMN(grid->table, column, IN_SCREEN)
        width += shown(grid, column, rank) ? grid_number_width(column) : 0;
    return width;
}

/* The highest rank at which the names still have room. Long names get more of it. */
static int choose_rank(const struct grid *grid, int width)
{
    int names = MIN(names_width(grid, NAME_WIDTH_WANTED), MAX(width * 2 / 5, NAME_WIDTH_LEAST));
    int rank = grid->rank_limit;
    while (rank > 0 && names + numbers_width(grid, rank) > width)
        rank--;
    return rank;
}

static void draw_name(struct rect *line, const struct row *row, attr_t style, bool mixed)
{
    draw_format(line, style ? style : draw_ink(row->name), " %s ", glyphs->swatch);
    g_autofree char *brief = name_brief(row->name);
    bool gpu = mixed && row->name->is.kind == SITE_GPU;
    struct rect tag = rect_cut_right(line, gpu ? 4 : 0);
    draw_text(line, style, brief);
    line->width += tag.width;
    if (gpu)
        draw_text(line, style ? style : styles.faint, " GPU");
}

/* `row` NULL is the heading. */
static void draw_row(const struct grid *grid, struct rect line, struct layout layout,
                     const struct row *row, attr_t style)
{
    if (style)
        draw_fill(line, style, " ");
    struct rect name = rect_cut_left(&line, layout.names);
    const char *mark = grid->inverted ? glyphs->rising : glyphs->falling;
    if (row)
        draw_name(&name, row, style, grid->table == &tables[TYPE_ZONE]);
    else
        draw_format(&name, style, "   %s%s", grid->table->columns->heading,
                    grid->sort == grid->table->columns ? mark : "");
    EACH_COLUMN(grid->table, column, IN_SCREEN) {
        if (!(layout.columns >> (column - grid->table->columns) & 1))
            continue;
        struct rect cell = rect_cut_left(&line, grid_number_width(column));
        if (row)
            draw_right(&cell, style | (column == grid->sort ? A_BOLD : 0), "%s",
                       column_phrase(column, row, glyphs->spelling, false).text);
        else
            draw_right(&cell, style, "%s%s", column->heading, column == grid->sort ? mark : "");
    }
}

void grid_draw(const struct grid *grid, struct rect area)
{
    /* The numbers stay close to the names, however wide the screen. */
    int rank = choose_rank(grid, area.width - 1);
    struct layout layout = {0};
    EACH_COLUMN(grid->table, column, IN_SCREEN)
        layout.columns |= (uint32_t)shown(grid, column, rank) << (column - grid->table->columns);
    layout.names = MIN(area.width - 1 - numbers_width(grid, rank),
                       MAX(names_width(grid, (size_t)area.width), area.width / 5));
    draw_row(grid, rect_cut_top(&area, 1), layout, NULL, styles.heading);
    struct scroll top = {0};
    struct scroll *scroll = grid->scroll ? grid->scroll : &top;
    scroll_fit(scroll, (int)grid->rows->len, area.height);
    for (int i = scroll->top; i < (int)grid->rows->len && area.height; i++)
        draw_row(grid, rect_cut_top(&area, 1), layout, grid->rows->pdata[i],
                 grid->show_selection && i == scroll->at ? styles.selected : styles.plain);
}
