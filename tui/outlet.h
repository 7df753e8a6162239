/* Buffered output: a reader that stalls or leaves ends only the watching. */
#ifndef TUI_OUTLET_H
#define TUI_OUTLET_H

#include <glib.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

struct outlet {
    int file;
    GString *pending;
    size_t written; /* of that */
    int error;      /* EAGAIN if the reader stalled */
    int64_t progressed;
};

void outlet_open(struct outlet *outlet, int file);
void outlet_close(struct outlet *outlet);
void outlet_add(struct outlet *outlet, const GString *text);

/* Writes what can be written now. Returns whether anything is left. */
bool outlet_write(struct outlet *outlet);

/* What to poll for room, or for the reader's leaving. Pass the result to outlet_polled(). */
struct pollfd outlet_poll(const struct outlet *outlet);
void outlet_polled(struct outlet *outlet, const struct pollfd *polled);

#endif
