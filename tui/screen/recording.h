/* A capture made from the live view. It is a viewer of its own, so it starts with a full
 * description. */
#ifndef SCREEN_RECORDING_H
#define SCREEN_RECORDING_H

#include "tui/screen/app.h"

void recording_start(struct app *app);
void recording_pump(struct app *app);

/* Returns a sentence on how it went. */
char *recording_stop(struct app *app);

uint64_t recording_size(const struct recording *recording);

#endif
