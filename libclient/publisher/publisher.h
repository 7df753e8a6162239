/*
 * The publisher reads a job's mappings and serves its viewers. It needs nothing but the runtime
 * folder, so the same code runs as a thread in a program (thread.c) or as a process (main.c).
 */
#ifndef PUBLISHER_PUBLISHER_H
#define PUBLISHER_PUBLISHER_H

#include <stdatomic.h>
#include <stdint.h>

enum publisher_order {
    PUBLISHER_GO_ON,
    PUBLISHER_LEAVE,  /* another publisher may take over */
    PUBLISHER_FINISH, /* the process that the publisher is in is exiting */
};

/* Runs until it is ordered not to, or is no longer needed, or finds that the job has a publisher.
 * The libraries must be loaded. Returns NULL, or what went wrong. */
const char *publisher_run(const char *folder_path, uint64_t job, const _Atomic int *order);

#endif
