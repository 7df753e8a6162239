/* What surrounds every view: the header, the tabs, the sampling controls and the key bar. */
#ifndef SCREEN_CHROME_H
#define SCREEN_CHROME_H

#include "tui/screen/app.h"

/* Draws them, and takes their room off `screen`. A `question` replaces the key bar. */
void chrome_draw(struct app *app, struct rect *screen, const char *question);

#endif
