/* What keys do when the current view has no use for them. */
#ifndef SCREEN_INPUT_H
#define SCREEN_INPUT_H

#include "tui/screen/app.h"

/* Returns true if the key asks to quit. */
bool input_handle(struct app *app, int key);

#endif
