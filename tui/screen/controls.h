/* The sampling controls: one for each setting. */
#ifndef SCREEN_CONTROLS_H
#define SCREEN_CONTROLS_H

#include "tui/screen/app.h"

void controls_draw(const struct app *app, struct rect area);

/* Moves the selected control to its next preset up (1) or down (-1). */
void controls_step(struct app *app, int direction);

/* The process whose settings a control shows. NULL if none is running. */
const struct process *controls_process(const struct trace *trace, enum setting_id id);

void controls_select_next(struct app *app);
void controls_ask_renderdoc(struct app *app);

#endif
