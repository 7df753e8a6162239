/* Finds profiled processes in the runtime folder, and gets their publishers going. */
#ifndef TRACE_DISCOVERY_H
#define TRACE_DISCOVERY_H

#include <glib.h>

#include "transport/clock.h"
#include "transport/folder.h"

struct discovery {
    char path[PATH_MAX];
    int folder;
    const char *publisher; /* the path of zonetop-publisher */
};

struct found {
    struct card card;
    bool alive;
    bool heirs; /* forked children of its may yet record */
};

/* Opens the folder, or opens it again after a purge. Returns NULL, or why it cannot be used. */
char *discovery_open(struct discovery *discovery, const char *publisher);
void discovery_close(struct discovery *discovery);

/* Of struct found, oldest first. Also clears out old remains. */
GArray *discovery_list(struct discovery *discovery);

/* A target is a pid, or the name of a program or of its script. */
bool discovery_matches(const struct card *card, const char *target);

/* NULL if a live process matches, else an explanation. */
char *discovery_check_target(struct discovery *discovery, const char *target);

/* Starts a publisher process that belongs to no one. Returns NULL, or the reason for failure. */
char *discovery_start_publisher(const struct discovery *discovery, uint64_t job, pid_t *pid);

/* How long to wait for a summoned publisher before insisting, and before giving up. */
#define INSIST_AFTER (400 * MILLISECOND)
#define ANSWER_LIMIT (3 * SECOND)

/* Gets a publisher to serve the process's job, if none does. Wakes the process's own thread if it
 * has one, unless `insist`, which is for a process that may be stopped. */
char *discovery_summon(const struct discovery *discovery, const struct card *card, bool insist);

#endif
