/* Brings the machine's GPU readings into what is being watched. */
#ifndef TUI_BOARDS_H
#define TUI_BOARDS_H

#include "tui/watch.h"

/* With no target, every GPU is shown. Otherwise only those that the processes use. */
void boards_pump(struct watch *watch);

/* Prints to stderr the figures of each GPU that a pid uses. */
void boards_describe_user(const char *pid);

#endif
