/* A bar on stderr for work on a file that takes long. */
#ifndef TUI_PROGRESS_H
#define TUI_PROGRESS_H

/* A share of 1 takes the bar away. */
void progress_draw(const char *path, double share);

/* Call before opening captures. Does nothing unless stderr is a terminal. */
void progress_watch_imports(void);

#endif
