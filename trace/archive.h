/*
 * Saves and loads the model with one function for both directions. Structs without pointers are
 * copied as they lie: a summary is only a cache, and one of another layout is never loaded.
 */
#ifndef TRACE_ARCHIVE_H
#define TRACE_ARCHIVE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct archive {
    GByteArray *out; /* NULL when loading */
    const uint8_t *at;
    const uint8_t *end;
    bool failed; /* everything loaded from then on is zero */
};

static inline bool archive_loading(const struct archive *archive)
{
    return !archive->out;
}

/* Of the model's tables, by which a loaded index is checked. */
struct sizes {
    uint32_t names;
    uint32_t processes;
    uint32_t sources;
    uint32_t series;
    uint32_t lanes;
    uint32_t queues;
    uint32_t devices;
    uint32_t boards;
    uint32_t units;
    uint32_t spots;
    uint32_t nodes;
    uint32_t threads;
    uint32_t locks;
};

static inline bool index_or_none(uint32_t index, uint32_t size)
{
    return index < size || index == UINT32_MAX;
}

void archive_bytes(struct archive *archive, void *bytes, size_t size);
#define ARCHIVE(archive, value) archive_bytes(archive, &(value), sizeof(value))

/* A number of things that each take at least `item` bytes. Returns `count` when saving. */
uint32_t archive_count(struct archive *archive, uint32_t count, size_t item);
void archive_string(struct archive *archive, char **string);
void archive_array(struct archive *archive, GArray *array);

/* Fails the load unless the condition holds, and returns whether it is still going well. */
bool archive_require(struct archive *archive, bool condition);

/* LZ4, behind the original size. archive_unpack() returns NULL for anything malformed. */
GBytes *archive_pack(const void *bytes, size_t size);
GBytes *archive_unpack(GBytes *packed);

#endif
