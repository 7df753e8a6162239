/* A GPU as the machine reports it: its latest reading, and sums over all of them. */
#ifndef TRACE_BOARD_H
#define TRACE_BOARD_H

#include "trace/archive.h"
#include "transport/events.h"

#define BOARD_LIMIT 256

struct trace;

struct board {
    char *uuid;
    char *name;
    char *users; /* a line for each process: pid, bytes or "-", and name, with tabs between */
    struct {
        double latest[DEVICE_FIELDS]; /* NAN where unknown */
        double sum[DEVICE_FIELDS];
        double readings[DEVICE_FIELDS];
        double most_memory;
        uint64_t throttles; /* every reason ever given */
        uint64_t last_xid;
        uint64_t xid_count;
    } is;
};

void board_free(struct board *board);
void board_archive(struct archive *archive, struct board *board);

/* A reading or an error, which is logged. */
void board_add_record(struct trace *trace, const struct record *record, int64_t time);

/* NULL if there has been no reading of that GPU. */
struct board *board_find(const struct trace *trace, const char *uuid);

#endif
