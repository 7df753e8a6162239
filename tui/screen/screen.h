/* The full-screen front end. */
#ifndef SCREEN_SCREEN_H
#define SCREEN_SCREEN_H

#include "tui/watch.h"

/* Whether stdout is a terminal that can place its cursor, with a keyboard to go with it. */
bool screen_usable(void);

/* Starts the watch and shows it. Returns the exit status. */
int screen_watch(struct watch *watch);

void screen_view(struct trace *trace, const struct options *options);

#endif
