/* The publisher as a thread of a program that was started on its own. */
#ifndef PUBLISHER_THREAD_H
#define PUBLISHER_THREAD_H

#include <stdbool.h>

bool thread_configure(void);

/* Called once the library is loaded. Until then no thread is started. */
void thread_allow(void);

/* With the process lock held. If there can be no thread, viewers start a publisher process. */
void thread_start(void);

/* Ends the thread for good. Returns whether there was one. */
bool thread_dismiss(void);

/* At exit: gives viewers, if there are any, a moment to receive the last events. */
void thread_finish(void);

void thread_before_fork(void);
void thread_after_fork_in_parent(void);
void thread_after_fork_in_child(void);

#endif
