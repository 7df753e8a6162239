/* Follows the file that the program's output goes to, and puts its lines in the log. */
#ifndef SCREEN_OUTPUT_TAIL_H
#define SCREEN_OUTPUT_TAIL_H

#include <sys/types.h>

#include "trace/model.h"

struct output_tail {
    char *path;
    int file;
    off_t offset;
    GString *line;
    bool returned;   /* a carriage return came, so more text starts the line afresh */
    int escape;      /* how far into a terminal escape sequence */
    uint64_t logged; /* the number of `line` in the log, plus 1, if it is there unfinished */
};

/* A new, private file in the user's state folder, named after the program. NULL on failure. */
char *output_tail_default_path(const char *program);

/* Takes `path`. */
void output_tail_open(struct output_tail *tail, char *path);
void output_tail_read(struct output_tail *tail, struct trace *trace);
void output_tail_close(struct output_tail *tail);

#endif
