/* Keeps a trace fed from running processes: finds them, connects, and connects again. */
#ifndef TRACE_LIVE_H
#define TRACE_LIVE_H

#include <poll.h>

#include "trace/capture_writer.h"
#include "trace/discovery.h"

struct live;

struct live_options {
    struct discovery *discovery;
    struct trace *trace;
    struct capture_writer *writer; /* if batches are to go through one */
    uint64_t job;                  /* a job that we are starting, or 0 */
    char *const *targets;          /* without a job: what to watch; none means everything */
};

struct live *live_new(const struct live_options *options);
void live_free(struct live *live);

/* Waits until the publishers known so far have described their jobs. False if one has not. */
bool live_await(struct live *live);

/* Reads what comes for up to `timeout` nanoseconds. Returns early if one of `others` is ready. */
void live_pump(struct live *live, int64_t timeout, struct pollfd *others, size_t count);

/* Reads everything that has been recorded up to now. */
void live_sync(struct live *live);

/* The last part of that, which reads no more events. */
void live_finish_names(struct live *live);

/* Waits up to that long for the functions of the samples so far to be named. */
void live_await_names(struct live *live, int64_t patience);

/* Whether anything is, or is about to be, connected. */
bool live_connected(const struct live *live);

/* Changes a setting for as long as we watch, in processes found later too. */
void live_set(struct live *live, struct assignment assignment);

/* What the viewer itself knows goes into the stream too, so that a capture has it. */
void live_add_record(struct live *live, const struct record *record);

/* Adds to the stream how the program that we started ended. */
void live_note_outcome(struct live *live, int wait_status);

#endif
