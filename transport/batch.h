/*
 * The batch: a header, then one LZ4 block that holds five columns. zonetop-capture(5) gives the
 * layout. Like values sit together because that is what LZ4 can compress: the order of calls
 * repeats, the gaps after an end are tiny, and only the gaps after a begin carry real entropy.
 */
#ifndef TRANSPORT_BATCH_H
#define TRANSPORT_BATCH_H

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are stored as they lie");

#define BATCH_VERSION 1
#define BATCH_RAW_LIMIT (512U << 10)
#define BATCH_SIZE_LIMIT (BATCH_RAW_LIMIT + 4096)

/* The batch states where running totals stood when the viewer arrived; it adds to nothing. */
#define BATCH_BASELINE 1

struct batch_header {
    uint32_t size; /* with this header */
    uint16_t version;
    uint16_t flags;
    uint32_t raw_size;
    uint32_t events; /* zones timed and records written by the program */
    uint64_t source; /* the process's random id; 0 when the viewer wrote the batch */
    int64_t time;    /* when the batch was closed */
};

enum column {
    COLUMN_OPS,
    COLUMN_INSIDE,
    COLUMN_AFTER,
    COLUMN_FIELDS,
    COLUMN_TEXT,
    COLUMN_COUNT
};

/* A value of OP_SITE or more begins the zone of site `op - OP_SITE`, with weight 1. */
enum op {
    OP_END,
    OP_RECORD,
    OP_WEIGHTED,
    OP_SITE
};

#endif
