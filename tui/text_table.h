/* Aligned plain-text tables. */
#ifndef TUI_TEXT_TABLE_H
#define TUI_TEXT_TABLE_H

#include "tui/columns.h"

/* Prints a heading and the rows to stdout. Prints nothing if there are no rows. */
void text_table_print(const struct table *table, const GPtrArray *rows);

/* The same as CSV, with the heading in any case. */
void text_table_print_csv(const struct table *table, const GPtrArray *rows);

/* Prints and releases a JSON value. */
void text_table_print_json(json_t *value);

#endif
