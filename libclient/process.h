/* The client's life in one process: joining the runtime folder, fork, and exit. */
#ifndef LIBCLIENT_PROCESS_H
#define LIBCLIENT_PROCESS_H

#include <stdbool.h>

/* What the slow paths must put back for the program. */
struct process_guard {
    int error;
    int cancel_state;
};

/* Guards the mapping's allocator, the names and the list of tracks. Returns false if this thread
 * holds the lock already, as when the program's own malloc has zones in it. */
bool process_lock(struct process_guard *guard);
void process_unlock(const struct process_guard *guard);

/* With the lock held: makes sure that this process has a mapping. False if it cannot have one. */
bool process_join(void);

/* Whether process_join() has failed, so that there is no point in trying. */
bool process_disabled(void);

/* With the lock held: this process is about to record. */
void process_activate(void);

/* Asks the runtime folder, in case the publisher was killed before it could tell us to stop. */
bool process_still_watched(void);

void process_exit(void);

#endif
