#include "trace/interned.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct interned interned_new(size_t size, size_t key_size)
{
    return (struct interned){.items = g_array_new(false, false, (guint)size), .key_size = key_size};
}

void interned_clear(struct interned *table)
{
    g_array_unref(table->items);
    g_free(table->places);
}

static const void *item_at(const struct interned *table, uint32_t index)
{
    return table->items->data + (size_t)index * g_array_get_element_size(table->items);
}

static uint32_t *probe(const struct interned *table, const void *item)
{
    uint64_t at = XXH3_64bits(item, table->key_size) & (table->room - 1);
    while (table->places[at] &&
           memcmp(item_at(table, table->places[at] - 1), item, table->key_size) != 0)
        at = (at + 1) & (table->room - 1);
    return &table->places[at];
}

static void rebuild(struct interned *table)
{
    table->room = 1U << g_bit_storage(2 * (gulong)table->items->len + 8);
    g_free(table->places);
    table->places = g_new0(uint32_t, table->room);
    for (uint32_t index = 0; index < table->items->len; index++)
        *probe(table, item_at(table, index)) = index + 1;
}

uint32_t interned_find(const struct interned *table, const void *item)
{
    return table->room ? *probe(table, item) - 1 : UINT32_MAX;
}

uint32_t interned_add(struct interned *table, const void *item)
{
    if (2 * table->items->len >= table->room)
        rebuild(table);
    uint32_t *place = probe(table, item);
    if (!*place)
        *place = g_array_append_vals(table->items, item, 1)->len;
    return *place - 1;
}

size_t interned_bytes(const struct interned *table)
{
    return table->room * (sizeof *table->places + g_array_get_element_size(table->items) / 2);
}

void interned_archive(struct archive *archive, struct interned *table)
{
    archive_array(archive, table->items);
    if (archive_loading(archive))
        rebuild(table);
}
