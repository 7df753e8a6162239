/* Each command is one file. It returns the exit status. */
#ifndef TUI_COMMANDS_H
#define TUI_COMMANDS_H

#include "tui/options.h"

int command_watch(const struct options *options); /* the live view, and `run` */
int command_exec(const struct options *options);
int command_record(const struct options *options);
int command_view(const struct options *options);
int command_report(const struct options *options);
int command_export(const struct options *options);
int command_ls(const struct options *options);
int command_diff(const struct options *options);
int command_set(const struct options *options);

#endif
