/* Reads a process's CPython from outside: the names and lines of its code objects, and its threads.
 */
#ifndef PUBLISHER_PYTHON_H
#define PUBLISHER_PYTHON_H

#include "libclient/publisher/codes.h"

#define FUNCTIONS_KEPT 4096

/* What tells a code object from a later one at the same address. */
struct function_key {
    uint64_t address;
    uint64_t name;
    uint64_t file;
    uint64_t lines;
    uint64_t first_line;
};

struct function {
    struct function_key key;
    uint64_t checked; /* in which pass */
    uint32_t code;
    uint32_t size;
    uint8_t *lines;
};

struct functions {
    struct function kept[FUNCTIONS_KEPT];
};

uint64_t python_spot(struct functions *functions, struct codes *codes, struct feed *feed,
                     struct python_frame frame, uint64_t pass);
void python_forget(struct functions *functions);

/* The PyThreadState of a thread, or 0. `guess` is what it last was. */
uint64_t python_find_thread(const struct feed *feed, uint32_t tid, uint64_t guess);

#endif
