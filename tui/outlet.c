#include "tui/outlet.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "transport/clock.h"

#define PENDING_LIMIT (16U << 20)
#define PATIENCE_MILLISECONDS 1000

void outlet_open(struct outlet *outlet, int file)
{
    *outlet = (struct outlet){.file = file, .pending = g_string_new(NULL)};
}

void outlet_close(struct outlet *outlet)
{
    g_string_free(outlet->pending, true);
}

void outlet_add(struct outlet *outlet, const GString *text)
{
    if (!outlet->pending->len)
        outlet->progressed = clock_now();
    /* So much at once is worth a wait, but not for a reader that takes nothing. */
    while (outlet->pending->len - outlet->written > PENDING_LIMIT && outlet_write(outlet))
        if (!poll(&(struct pollfd){.fd = outlet->file, .events = POLLOUT}, 1,
                  PATIENCE_MILLISECONDS))
            outlet->error = EAGAIN;
    if (!outlet->error)
        g_string_append_len(outlet->pending, text->str, (gssize)text->len);
}

/* O_NONBLOCK would affect everyone who shares the pipe. But a pipe that polls as writable always
 * takes PIPE_BUF bytes at once. */
bool outlet_write(struct outlet *outlet)
{
    GString *pending = outlet->pending;
    while (!outlet->error && outlet->written < pending->len &&
           poll(&(struct pollfd){.fd = outlet->file, .events = POLLOUT}, 1, 0) > 0) {
        const char *start = pending->str + outlet->written;
        size_t size = MIN(pending->len - outlet->written, PIPE_BUF);
        /* Whole lines where possible, for a file that others append to as well. */
        const char *last_newline = memrchr(start, '\n', size);
        ssize_t written =
            write(outlet->file, start, last_newline ? (size_t)(last_newline + 1 - start) : size);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            outlet->error = errno;
        outlet->written += (size_t)MAX(written, 0);
        outlet->progressed = clock_now();
    }
    if (outlet->written > pending->len / 2) {
        g_string_erase(pending, 0, (gssize)outlet->written);
        outlet->written = 0;
    }
    return !outlet->error && pending->len;
}

struct pollfd outlet_poll(const struct outlet *outlet)
{
    return (struct pollfd){.fd = outlet->error ? -1 : outlet->file,
                           .events = outlet->pending->len ? POLLOUT : 0};
}

void outlet_polled(struct outlet *outlet, const struct pollfd *polled)
{
    if (polled->revents & (POLLERR | POLLHUP | POLLNVAL))
        outlet->error = EPIPE;
    outlet_write(outlet);
}
