/*
 * The program's part in stack sampling. Mostly it has none, as the kernel copies stacks for the
 * publisher. A signal handler is needed for two things: Python's frames, which are not on the
 * stack, and whole samples where perf_event_open is denied.
 *
 * The signal is one that is ignored by default, so it cannot harm a program that resets its
 * handlers or calls exec. It is raised only by the thread's own running, so it interrupts no wait.
 */
#ifndef LIBCLIENT_SAMPLING_H
#define LIBCLIENT_SAMPLING_H

#include <signal.h>

#include "libclient/layout.h"

#define SAMPLE_SIGNAL SIGURG
#define TRAY_LIMIT 128

/* With the process lock held, once there is a mapping. */
void sampling_join(void);

/* Makes sure of the handler and its trays, for timers on all threads or only for Python. False if
 * the signal is the program's own. */
bool sampling_listen(bool all_threads);

/* sigaction() for that signal, where `set` is the real one. Once the handler is ours, it calls the
 * program's for signals that are not samples. */
int sampling_share_signal(__typeof__(sigaction) *set, const struct sigaction *wanted,
                          struct sigaction *before);

/* A timer on the CPU time of one of this process's threads, which then follows the period in the
 * header by itself. Returns its id, or -1. */
int sampling_start_timer(pid_t tid);
void sampling_stop_timer(int timer);

/* Of the calling thread, which must have room for SNAPSHOT_SIZE(stack). */
void sampling_snapshot_here(struct snapshot *snapshot, size_t stack);

#endif
