/* Signals, taken from a descriptor. They are only ever blocked, never given handlers, so a program
 * that we start gets back exactly the state that we were started with. */
#ifndef TUI_SIGNALS_H
#define TUI_SIGNALS_H

#include <stdbool.h>

/* Call before any thread is started. Returns the descriptor to poll. */
int signals_open(void);

/* The next signal that has arrived, or 0. */
int signals_next(void);

/* For a child, between fork and exec. */
void signals_restore(void);

/* Whether it is SIGHUP and we run under nohup. */
bool signals_disowned(int signal);

/*
 * A signal sent to our whole process group has already reached a program that shares it, and one
 * sent to us alone has not. Nothing in the signal says which it was, so a witness process waits in
 * the group and is asked whether it got the signal too.
 */
void signals_start_witness(void);
bool signals_witnessed(int signal);
void signals_dismiss_witness(void);

#endif
