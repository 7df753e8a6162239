#include "tui/screen/grid.h"

#include <string.h>

#define NAME_WIDTH_LEAST 16
#define NAME_WIDTH_WANTED 44

static int column_width(const struct table_column *column)
{
    int widest = column->type == VALUE_TIME ? 8 : 6;
    return MAX(widest, (int)strlen(column->heading) + 1) + 1;
}

static bool shown(const struct grid *grid, const struct table_column *column, int rank)
{
    return column->type != VALUE_TEXT && (column->rank <= rank || column == grid->sort);
}

/* The highest rank at which the names still have room. Long names get more of it. */
static int choose_rank(const struct grid *grid, int width)
{
    int names = NAME_WIDTH_LEAST;
    for (uint32_t i = 0; i < grid->rows->len; i++)
        names = MAX(
            names,
            (int)strnlen(((const struct row *)grid->rows->pdata[i])->text, NAME_WIDTH_WANTED) + 4);
    names = MIN(names, MAX(width * 2 / 5, NAME_WIDTH_LEAST));
    int rank = grid->rank_limit;
    for (; rank > 0; rank--) {
        int needed = names;
        EACH_COLUMN(grid->table, column, IN_SCREEN)
            needed += shown(grid, column, rank) ? column_width(column) : 0;
        if (needed <= width)
            break;
    }
    return rank;
}

static void draw_name(struct rect *line, const struct row *row, attr_t style)
{
    draw_format(line, style ? style : draw_ink(row->name), " %s ", glyphs->swatch);
    g_autofree char *brief = text_brief(row->name);
    bool gpu = row->name->is.kind == SITE_GPU;
    struct rect tag = rect_cut_right(line, gpu ? 4 : 0);
    draw_text(line, style, brief);
    line->width += tag.width;
    if (gpu)
        draw_text(line, style ? style : styles.faint, " GPU");
}

/* `row` NULL is the heading. */
static void draw_row(const struct grid *grid, struct rect line, int rank, const struct row *row,
                     attr_t style)
{
    if (style)
        draw_fill(line, style, " ");
    rect_cut_right(&line, 1);
    int numbers = 0;
    EACH_COLUMN(grid->table, column, IN_SCREEN)
        numbers += shown(grid, column, rank) ? column_width(column) : 0;
    struct rect name = rect_cut_left(&line, line.width - numbers);
    const char *mark = grid->inverted ? glyphs->rising : glyphs->falling;
    if (row)
        draw_name(&name, row, style);
    else
        draw_format(&name, style, "   %s%s", grid->table->columns->heading,
                    grid->sort == grid->table->columns ? mark : "");
    EACH_COLUMN(grid->table, column, IN_SCREEN) {
        if (!shown(grid, column, rank))
            continue;
        struct rect cell = rect_cut_left(&line, column_width(column));
        if (row)
            draw_right(&cell, style | (column == grid->sort ? A_BOLD : 0), "%s",
                       column_phrase(column, row, glyphs->spelling, false).text);
        else
            draw_right(&cell, style, "%s%s", column->heading, column == grid->sort ? mark : "");
    }
}

void grid_draw(const struct grid *grid, struct rect area)
{
    int rank = choose_rank(grid, area.width - 1);
    draw_row(grid, rect_cut_top(&area, 1), rank, NULL, styles.heading);
    struct scroll top = {0};
    struct scroll *scroll = grid->scroll ? grid->scroll : &top;
    scroll_fit(scroll, (int)grid->rows->len, area.height);
    for (int i = scroll->top; i < (int)grid->rows->len && area.height; i++)
        draw_row(grid, rect_cut_top(&area, 1), rank, grid->rows->pdata[i],
                 grid->show_selection && i == scroll->at ? styles.selected : styles.plain);
}
