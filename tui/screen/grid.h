/* A table on screen, with as many of its columns as fit. */
#ifndef SCREEN_GRID_H
#define SCREEN_GRID_H

#include "tui/columns.h"
#include "tui/screen/app.h"

struct grid {
    const struct table *table;
    const GPtrArray *rows; /* of struct row */
    const struct table_column *sort;
    bool inverted;
    struct scroll *scroll; /* NULL to start at the top */
    bool show_selection;
    int rank_limit; /* leave out columns above this rank even if they fit */
};

void grid_draw(const struct grid *grid, struct rect area);

/* With the gap before it. */
int grid_number_width(const struct table_column *column);

#endif
