/* The layout of a capture file, which zonetop-capture(5) describes in full. */
#ifndef TRACE_CAPTURE_FORMAT_H
#define TRACE_CAPTURE_FORMAT_H

#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define CAPTURE_MAGIC "\x89ZTC\r\n\x1a\n"
#define CAPTURE_VERSION 1

struct capture_header {
    char magic[8];
    uint32_t version;
    uint32_t size; /* of this header */
    uint64_t id;
    char writer[16]; /* the release, for messages */
};

#define CHUNK_MARK "\xf5zt\xc1"
#define CHUNK_LIMIT (256U << 20)

enum chunk_type {
    CHUNK_BATCH = 1,
    CHUNK_SKETCH,
    CHUNK_SUMMARY,
    CHUNK_END
};

struct chunk_header {
    char mark[4];
    uint32_t type;
    uint32_t size; /* of what follows */
    uint32_t checksum;
};

static inline uint32_t chunk_checksum(uint32_t type, const void *bytes, uint32_t size)
{
    return (uint32_t)XXH3_64bits_withSeed(bytes, size, type);
}

#endif
