/* Finds zonetop's other files from where the command itself is, so any copy of the tree works. */
#ifndef TUI_INSTALL_H
#define TUI_INSTALL_H

#include "trace/discovery.h"

/* The absolute path of a file under the library folder. */
char *install_path(const char *name);

/* Loads libzmq if `sockets`, and opens the runtime folder. Complains on failure. */
bool install_open_folder(struct discovery *discovery, bool sockets);

#endif
