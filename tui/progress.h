/* A bar on stderr for imports that take long. */
#ifndef TUI_PROGRESS_H
#define TUI_PROGRESS_H

/* Call before opening captures. Does nothing unless stderr is a terminal. */
void progress_watch_imports(void);

#endif
