/* The parts of one view that another shows or leads to. */
#ifndef SCREEN_PANELS_H
#define SCREEN_PANELS_H

#include "tui/screen/app.h"

#define ZONE_ADVICE                                                                                \
    "Add ZT_ZONE(\"name\") from <zonetop.h>, or start a GPU program with `zonetop run`."

/* The zones as the Zones view orders and filters them, with `app->zones.rows.at` on the selected
 * one. */
GPtrArray *zones_rows(struct app *app);

/* Moves the selection among them. Returns false if the request is not a move. */
bool zones_move(struct app *app, enum request request);

/* Opens the details of a zone. */
void zones_open(struct app *app, uint32_t name);

/* Selects the call on the timeline and brings it into sight. Returns false if there is none. */
bool timeline_select(struct app *app, struct call_query query);

/* Zooms to the selected call. */
void timeline_fit(struct app *app);

/* NULL if none has frames. */
const struct series *frames_chosen_series(const struct app *app);

/* That series, as a titled bar chart. */
void frames_draw_chart(struct app *app, struct rect area);

/* Shows a call of that name on the timeline. */
void zones_show_on_timeline(struct app *app, const struct row *row);

#endif
