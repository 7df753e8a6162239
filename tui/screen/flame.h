/* The parts of the Flame view. Its selection is a path of functions, which outlasts each tree. */
#ifndef SCREEN_FLAME_H
#define SCREEN_FLAME_H

#include "trace/flame.h"
#include "tui/screen/app.h"

#define APP_BRANCH(app, index) BRANCH(&(app)->flame.tree, index)

/* The branch that the first `depth` functions of the path lead to, as far as they do. */
uint32_t flame_follow(const struct app *app, uint32_t depth);
void flame_select(struct app *app, uint32_t branch);
bool flame_matches(const struct app *app, uint32_t branch);

/* In flame_graph.c and flame_table.c. Each handler returns false if it did nothing. */
void flame_graph_draw(struct app *app, struct rect area);
bool flame_graph_handle(struct app *app, enum request request);
void flame_table_draw(struct app *app, struct rect area);
bool flame_table_handle(struct app *app, enum request request);

#endif
