/* An array of plain structs that can also be searched by their first bytes, which have no padding.
 * Items are never removed, so an index stands for one. */
#ifndef TRACE_INTERNED_H
#define TRACE_INTERNED_H

#include "trace/archive.h"

struct interned {
    GArray *items;
    size_t key_size;
    uint32_t *places; /* open addressing: 1 more than an index, or 0 */
    uint32_t room;
};

/* `member` is the first that is not part of the key. */
#define INTERNED(type, member) interned_new(sizeof(type), offsetof(type, member))
struct interned interned_new(size_t size, size_t key_size);
void interned_clear(struct interned *table);

/* UINT32_MAX if there is none with the item's key. */
uint32_t interned_find(const struct interned *table, const void *item);

/* The same, but adds the item if there is none. */
uint32_t interned_add(struct interned *table, const void *item);

size_t interned_bytes(const struct interned *table);
void interned_archive(struct archive *archive, struct interned *table);

#define EACH_ITEM(array, type, item)                                                               \
    for (__typeof__(type) *item = (void *)(array)->data;                                           \
         (array)->len && item < (__typeof__(type) *)(array)->data + (array)->len; item++)

#endif
