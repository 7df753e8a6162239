/* The program that `run` or `record` starts. Its life never depends on ours. */
#ifndef TUI_PROGRAM_H
#define TUI_PROGRAM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct program {
    /* Given. */
    char *const *arguments;
    bool own_session; /* away from our terminal, which the full-screen view is using */
    int output;       /* where its stdout goes, or -1 to leave that alone */
    bool errors_too;  /* and its stderr */

    pid_t pid;     /* 0 until it has started */
    int64_t ended; /* when, or 0 */
    int wait_status;
    bool descendants; /* whether any outlive it */
};

/* Returns 0, or complains and returns the exit status for the failure. */
int program_start(struct program *program, char **environment, uint64_t job);

/* Collects the program and its orphans, if they have ended. */
void program_reap(struct program *program);

/* Passes on a signal that we received, unless the program has had it already. */
void program_forward(const struct program *program, int signal);

/* Its exit status, or 128 + N for signal N. */
int program_status(const struct program *program);

#endif
