/* The files and Python functions that a feed's spots refer to. */
#ifndef PUBLISHER_CODES_H
#define PUBLISHER_CODES_H

#include "libclient/publisher/feed.h"

#define CODE_BUCKETS 1024

struct codes {
    struct code *buckets[CODE_BUCKETS];
    uint32_t count;
    size_t bytes;
};

/* Tells viewers of a new one. CODE_UNKNOWN past the limits. */
uint32_t codes_find(struct codes *codes, struct feed *feed, enum code_kind kind, uint64_t stamp,
                    const char *text, size_t length);
void codes_describe(const struct codes *codes, struct feed *feed);
void codes_clear(struct codes *codes);

#endif
