/* A table on screen whose rows are not zones: its columns in order, as many as fit. */
#ifndef SCREEN_SHEET_H
#define SCREEN_SHEET_H

#include "tui/columns.h"
#include "tui/screen/draw.h"

/* `marked` is a row to pick out and keep in sight, or -1. */
void sheet_draw(const struct table *table, const GPtrArray *rows, int marked, struct rect area);

/* Pointers to all of them. */
GPtrArray *sheet_rows(const GArray *rows);

#endif
