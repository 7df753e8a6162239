#include "trace/archive.h"

#include <string.h>

#include "transport/libraries.h"

#define UNPACKED_LIMIT (256U << 20)

bool archive_require(struct archive *archive, bool condition)
{
    archive->failed |= !condition;
    return !archive->failed;
}

void archive_bytes(struct archive *archive, void *bytes, size_t size)
{
    if (!size)
        return;
    if (archive->out) {
        g_byte_array_append(archive->out, bytes, (guint)size);
    } else if (archive_require(archive, size <= (size_t)(archive->end - archive->at))) {
        memcpy(bytes, archive->at, size);
        archive->at += size;
    } else {
        memset(bytes, 0, size);
    }
}

uint32_t archive_count(struct archive *archive, uint32_t count, size_t item)
{
    ARCHIVE(archive, count);
    if (archive->out ||
        archive_require(archive, count <= (size_t)(archive->end - archive->at) / item))
        return count;
    return 0;
}

void archive_string(struct archive *archive, char **string)
{
    uint32_t length = archive_count(archive, *string ? (uint32_t)strlen(*string) : 0, 1);
    if (archive_loading(archive)) {
        g_free(*string);
        *string = g_malloc0(length + 1);
    }
    archive_bytes(archive, *string, length);
}

void archive_array(struct archive *archive, GArray *array)
{
    size_t item = g_array_get_element_size(array);
    g_array_set_size(array, archive_count(archive, array->len, item));
    archive_bytes(archive, array->data, array->len * item);
}

GBytes *archive_pack(const void *bytes, size_t size)
{
    uint32_t original = (uint32_t)size;
    int room = LZ4_COMPRESSBOUND((int)size);
    char *packed = g_malloc(sizeof original + (size_t)room);
    memcpy(packed, &original, sizeof original);
    size_t used = sizeof original + (size_t)libraries.LZ4_compress_default(
                                        bytes, packed + sizeof original, (int)size, room);
    return g_bytes_new_take(g_realloc(packed, used), used);
}

GBytes *archive_unpack(GBytes *packed)
{
    size_t size;
    const char *bytes = g_bytes_get_data(packed, &size);
    uint32_t original;
    if (size < sizeof original)
        return NULL;
    memcpy(&original, bytes, sizeof original);
    if (original > UNPACKED_LIMIT)
        return NULL;
    char *unpacked = g_malloc(original + 1);
    if (libraries.LZ4_decompress_safe(bytes + sizeof original, unpacked,
                                      (int)(size - sizeof original),
                                      (int)original) == (int)original)
        return g_bytes_new_take(unpacked, original);
    g_free(unpacked);
    return NULL;
}
