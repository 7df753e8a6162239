/* What the live commands share: a trace fed from running processes, and the program, if any. */
#ifndef TUI_WATCH_H
#define TUI_WATCH_H

#include "trace/live.h"
#include "tui/options.h"
#include "tui/program.h"

struct watch {
    const struct options *options;
    struct discovery discovery;
    struct trace *trace;
    struct capture_writer *writer;
    struct live *live;   /* NULL once the watching has ended */
    struct live *second; /* that feeds a recording made from the screen, or NULL */
    uint64_t job;
    struct program program;
    int signals;
    bool full;       /* no more events are to be read, not even the last */
    int interrupted; /* by a signal that asks us to end */
};

/* Returns 0, or complains and returns the exit status. Follow with watch_close() either way. */
int watch_open(struct watch *watch, const struct options *options, bool timeline);

/* Starts the program, or attaches. Set `writer` and the program's streams first. */
int watch_start(struct watch *watch);

/* Waits for events, signals or `other`, which may be NULL, for up to `timeout` nanoseconds. */
void watch_pump(struct watch *watch, int64_t timeout, struct pollfd *other);

/* Whether all that was being watched has ended. */
bool watch_over(const struct watch *watch);

/* Reads the last events and disconnects. The program goes on. */
void watch_stop(struct watch *watch);

/* Waits for the program, if there is one, and returns its status; otherwise 0. */
int watch_wait(struct watch *watch);

void watch_close(struct watch *watch);

/* Opens a file for the program's stdout and stderr. Complains on failure. */
bool watch_redirect(struct watch *watch, const char *path);

#endif
