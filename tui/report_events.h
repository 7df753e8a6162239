/* `zonetop report --frame`: one frame's Vulkan actions. */
#ifndef TUI_REPORT_EVENTS_H
#define TUI_REPORT_EVENTS_H

#include "tui/options.h"

/* Returns the exit status. */
int report_events(struct trace *trace, const struct options *options);

#endif
