/* The timeline as a picture, for the Overview and the Timeline view: its range, rows and drawing.
 */
#ifndef SCREEN_LANES_H
#define SCREEN_LANES_H

#include "tui/screen/app.h"

/* One line on screen. A plot's lines count `depth` from its top. */
struct lane_row {
    uint32_t lane;
    uint32_t depth;
    uint32_t height; /* of the lane */
};

int64_t lanes_span(const struct app *app);
int64_t lanes_end(const struct app *app);

/* Stops following the present, and shows that range. */
void lanes_look_at(struct app *app, int64_t middle, int64_t span);

/* Zooms and pans. Returns false for any other request. */
bool lanes_handle(struct app *app, enum request request);

/* The lines of every lane that is active around the range, in order. With a `height`, lanes are
 * made shallower until they fit it, and frames are left out. */
GArray *lanes_rows(const struct app *app, int height);

/* Whether it is a chart's second line, or captions, and so holds nothing to select. */
bool lanes_row_is_extra(const struct trace *trace, const struct lane_row *row);

/* Draws the time axis, then the rows from `top` on. `cursor` is a row, or -1. */
void lanes_draw(const struct app *app, struct rect area, const GArray *rows, int top, int cursor);

#endif
