/* What a program must find in its environment in order to be profiled without being changed. */
#ifndef TUI_ENVIRONMENT_H
#define TUI_ENVIRONMENT_H

#include "trace/discovery.h"
#include "tui/options.h"

/* Complains and returns false if a ZONETOP_<KEY> variable has a bad value. */
bool environment_check(void);

/* Our own environment, with the client, the CUDA module and the settings added. `recording` selects
 * the defaults of `record`. Complains and returns NULL on failure. */
char **environment_build(const struct options *options, const struct discovery *discovery,
                         bool recording);

/* Makes this process the job's leader and runs the program. On failure returns errno. Safe to call
 * between fork and exec. */
int environment_exec(char **environment, uint64_t job, char *const *program);

/* Complains about such a failure, and returns the exit status that a shell would give. */
int environment_exec_failed(const char *program, int error);

/* Says who may read the program's memory, and whether its threads need timers of their own. */
char **environment_add_sampling(char **environment, pid_t publisher);

#endif
