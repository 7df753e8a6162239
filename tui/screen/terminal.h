/* ncurses: starting and ending it, and reading keys. */
#ifndef SCREEN_TERMINAL_H
#define SCREEN_TERMINAL_H

#include <stdbool.h>

/* Function keys are told from characters by this bit. */
#define FUNCTION_KEY(code) ((code) | 1 << 24)
#define CONTROL(letter) ((letter)&0x1f)
#define ESCAPE 27

/* Returns the keyboard's descriptor. */
int terminal_open(void);
void terminal_close(void);
void terminal_suspend(void);

/* The next key, or -1. */
int terminal_key(void);

#endif
