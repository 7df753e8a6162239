#include "trace/capture_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/capture_format.h"
#include "trace/history.h"
#include "trace/import.h"
#include "trace/ingest.h"
#include "trace/summary.h"

/* A place is a file's number above an offset in it. */
#define OFFSET_BITS 48
#define FILE_COUNT_LIMIT 4096

#define READ_AHEAD (256U << 10)
#define DAMAGE_REPORTS 8

struct file {
    char *path;
    int descriptor;
    uint64_t size;
    struct capture_header header;
    bool foreign; /* to be imported; of its header, only the id is set */
    int damage_reports;
    uint64_t last_damage;
};

struct captures {
    struct trace *trace;
    GArray *files;

    /* The bytes most recently read. */
    GByteArray *buffer;
    const struct file *buffered;
    uint64_t buffer_offset;
};

struct chunk {
    uint64_t offset;
    uint64_t next;
    uint32_t type;
    uint32_t size;
    const uint8_t *bytes; /* until the next read */
};

/* NULL if the file does not hold that many bytes there. */
static const uint8_t *read_at(struct captures *captures, const struct file *file, uint64_t offset,
                              size_t size)
{
    GByteArray *buffer = captures->buffer;
    if (offset > file->size || size > file->size - offset)
        return NULL;
    if (file != captures->buffered || offset < captures->buffer_offset ||
        offset + size > captures->buffer_offset + buffer->len) {
        g_byte_array_set_size(buffer, (guint)MIN(MAX(size, READ_AHEAD), file->size - offset));
        ssize_t got = pread(file->descriptor, buffer->data, buffer->len, (off_t)offset);
        g_byte_array_set_size(buffer, (guint)MAX(got, 0));
        captures->buffered = file;
        captures->buffer_offset = offset;
        if (buffer->len < size)
            return NULL;
    }
    return buffer->data + (offset - captures->buffer_offset);
}

/* Returns NULL, or what is wrong with the chunk. */
static const char *read_chunk(struct captures *captures, const struct file *file, uint64_t offset,
                              struct chunk *chunk)
{
    static const char cut_short[] = "it runs past the end of the file";
    struct chunk_header header;
    const uint8_t *bytes = read_at(captures, file, offset, sizeof header);
    if (!bytes)
        return cut_short;
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.mark, CHUNK_MARK, sizeof header.mark) != 0 ||
        header.size > (header.type == CHUNK_BATCH ? BATCH_SIZE_LIMIT : CHUNK_LIMIT))
        return "its header is invalid";
    if (!(bytes = read_at(captures, file, offset, sizeof header + header.size)))
        return cut_short;
    *chunk = (struct chunk){offset, offset + sizeof header + header.size, header.type, header.size,
                            bytes + sizeof header};
    return chunk_checksum(header.type, chunk->bytes, header.size) == header.checksum
               ? NULL
               : "its checksum is wrong";
}

/* The offset of the next mark after `offset`, or the file's size. */
static uint64_t find_mark(struct captures *captures, const struct file *file, uint64_t offset)
{
    const size_t length = sizeof CHUNK_MARK - 1;
    for (offset++; offset + length <= file->size;) {
        size_t size = MIN(file->size - offset, READ_AHEAD / 4);
        const uint8_t *bytes = read_at(captures, file, offset, size);
        const uint8_t *mark = bytes ? memmem(bytes, size, CHUNK_MARK, length) : NULL;
        if (mark)
            return offset + (uint64_t)(mark - bytes);
        offset += size - length + 1;
    }
    return file->size;
}

static void report_damage(struct captures *captures, struct file *file, uint64_t offset,
                          const char *cause)
{
    if (offset != file->last_damage && file->damage_reports++ < DAMAGE_REPORTS)
        trace_damage(captures->trace, "%s is damaged: skipped the chunk at byte %" PRIu64 ", as %s",
                     file->path, offset, cause);
    file->last_damage = offset;
}

/* Reads the first sound chunk at or after `offset`. A broken last chunk is only a cut. */
static bool next_chunk(struct captures *captures, struct file *file, uint64_t offset, bool report,
                       struct chunk *chunk)
{
    const char *first_error = NULL;
    uint64_t first = offset;
    for (; offset < file->size; offset = find_mark(captures, file, offset)) {
        const char *error = read_chunk(captures, file, offset, chunk);
        if (!error)
            break;
        first_error = first_error ? first_error : error;
    }
    if (first_error && report && (offset < file->size || !strstr(first_error, "end of the file")))
        report_damage(captures, file, first, first_error);
    return offset < file->size;
}

static struct file *file_at(const struct captures *captures, uint64_t *place)
{
    uint64_t number = MIN(*place >> OFFSET_BITS, captures->files->len - 1);
    *place &= (UINT64_C(1) << OFFSET_BITS) - 1;
    return &g_array_index(captures->files, struct file, number);
}

static GBytes *load_batches(void *context, uint64_t first, uint64_t last)
{
    struct captures *captures = context;
    struct file *file = file_at(captures, &first);
    file_at(captures, &last);
    GByteArray *batches = g_byte_array_new();
    struct chunk chunk = {.next = first};
    while (chunk.next <= last && batches->len < CHUNK_LIMIT &&
           next_chunk(captures, file, chunk.next, true, &chunk))
        if (chunk.type == CHUNK_BATCH && chunk.offset <= last)
            g_byte_array_append(batches, chunk.bytes, chunk.size);
    return g_byte_array_free_to_bytes(batches);
}

static GBytes *load_sketch(void *context, uint64_t place)
{
    struct captures *captures = context;
    struct file *file = file_at(captures, &place);
    struct chunk chunk;
    const char *error = read_chunk(captures, file, place, &chunk);
    if (error)
        report_damage(captures, file, place, error);
    return error || chunk.type != CHUNK_SKETCH ? NULL : g_bytes_new(chunk.bytes, chunk.size);
}

static void start_trace(struct captures *captures, size_t memory, bool timeline)
{
    trace_free(captures->trace);
    captures->trace = trace_new(memory, timeline);
    if (timeline)
        history_use_file(captures->trace->history,
                         &(struct history_file){.context = captures,
                                                .load_batches = load_batches,
                                                .load_sketch = load_sketch});
}

/* Whether the file ends as a finished one does. If so, `summary` is the last summary's offset. */
static bool read_end(struct captures *captures, const struct file *file, uint64_t *summary)
{
    struct chunk chunk;
    if (read_chunk(captures, file, file->size - sizeof(struct chunk_header) - sizeof *summary,
                   &chunk) ||
        chunk.type != CHUNK_END || chunk.size != sizeof *summary)
        return false;
    memcpy(summary, chunk.bytes, sizeof *summary);
    return true;
}

/* Returns the offset of the first chunk that the summary does not cover; 0 if one was tried and
 * spoiled the trace. */
static uint64_t load_last_summary(struct captures *captures, struct file *file)
{
    uint64_t summary = 0;
    struct chunk chunk = {.next = file->header.size};
    if (!read_end(captures, file, &summary) || read_chunk(captures, file, summary, &chunk)) {
        summary = 0;
        for (chunk.next = file->header.size; next_chunk(captures, file, chunk.next, false, &chunk);)
            summary = chunk.type == CHUNK_SUMMARY ? chunk.offset : summary;
    }
    if (!summary || read_chunk(captures, file, summary, &chunk) || chunk.type != CHUNK_SUMMARY)
        return file->header.size;
    g_autoptr(GBytes) bytes = g_bytes_new_static(chunk.bytes, chunk.size);
    return summary_load(captures->trace, bytes) ? chunk.next : 0;
}

/* Checks the chunks from `check` on, and adds the batches from `replay` on to the trace. */
static void read_file(struct captures *captures, uint32_t number, uint64_t check, uint64_t replay)
{
    struct file *file = &g_array_index(captures->files, struct file, number);
    struct chunk chunk = {.next = check};
    uint64_t whole = check;
    while (next_chunk(captures, file, chunk.next, true, &chunk)) {
        whole = chunk.next;
        if (chunk.type != CHUNK_BATCH || chunk.offset < replay)
            continue;
        const char *error = trace_ingest(captures->trace, chunk.bytes, chunk.size,
                                         (uint64_t)number << OFFSET_BITS | chunk.offset);
        if (error)
            report_damage(captures, file, chunk.offset, error);
    }
    if (!read_end(captures, file, &(uint64_t){0}))
        trace_damage(captures->trace,
                     "%s is cut short: it has no end mark, and is whole up to byte %" PRIu64,
                     file->path, whole);
    if (captures->trace->history)
        history_close_chapter(captures->trace->history);
}

static char *find_twin(const struct captures *captures, const struct file *file)
{
    for (const struct file *other = (const struct file *)captures->files->data; other < file;
         other++)
        if (other->header.id == file->header.id)
            return g_strdup_printf("%s and %s are the same capture", other->path, file->path);
    return NULL;
}

static char *open_file(struct captures *captures, const char *path)
{
    if (captures->files->len == FILE_COUNT_LIMIT)
        return g_strdup_printf("cannot open more than %d captures at once", FILE_COUNT_LIMIT);
    g_array_set_size(captures->files, captures->files->len + 1);
    struct file *file = &g_array_index(captures->files, struct file, captures->files->len - 1);
    file->path = g_strdup(path);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status))
        return g_strdup_printf("cannot open %s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return g_strdup_printf("cannot open %s: it is not a regular file", path);
    file->size = (uint64_t)status.st_size;

    struct capture_header *header = &file->header;
    file->foreign = import_recognises(file->descriptor);
    if (file->foreign) {
        header->id = XXH3_64bits_withSeed(&status.st_ino, sizeof status.st_ino, status.st_dev);
        return find_twin(captures, file);
    }
    ssize_t size = pread(file->descriptor, header, sizeof *header, 0);
    if (size <= 0)
        return g_strdup_printf("cannot read %s: %s", path,
                               size ? g_strerror(errno) : "it is empty");
    if (memcmp(header->magic, CAPTURE_MAGIC, MIN((size_t)size, sizeof header->magic)) != 0)
        return g_strdup_printf("%s is not a zonetop capture or a Chrome trace: it has the "
                               "signature of neither at byte 0",
                               path);
    if ((size_t)size == sizeof *header && header->version != CAPTURE_VERSION)
        return g_strdup_printf("%s has format version %u, from zonetop %.15s; zonetop " VERSION
                               " reads version %d",
                               path, header->version, header->writer, CAPTURE_VERSION);
    if (header->size < sizeof *header || header->size > file->size)
        header->size = sizeof *header;
    return find_twin(captures, file);
}

static void close_file(void *data)
{
    struct file *file = data;
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->path);
}

struct captures *captures_open(char *const *paths, size_t memory, bool timeline, char **error)
{
    struct captures *captures = g_new0(struct captures, 1);
    captures->files = g_array_new(false, true, sizeof(struct file));
    g_array_set_clear_func(captures->files, close_file);
    captures->buffer = g_byte_array_new();
    for (; *paths; paths++) {
        if ((*error = open_file(captures, *paths))) {
            captures_close(captures);
            return NULL;
        }
    }
    start_trace(captures, memory, timeline);
    for (uint32_t number = 0; number < captures->files->len; number++) {
        struct file *file = &g_array_index(captures->files, struct file, number);
        if (file->foreign) {
            *error = import_file(captures->trace, file->path, file->descriptor, file->header.id);
            if (*error) {
                captures_close(captures);
                return NULL;
            }
            if (timeline)
                history_close_chapter(captures->trace->history);
            continue;
        }
        /* Summaries do not merge, so every file but the first is read event by event. */
        uint64_t replay = number ? file->header.size : load_last_summary(captures, file);
        if (!replay) {
            start_trace(captures, memory, timeline);
            replay = file->header.size;
        }
        read_file(captures, number, timeline ? replay : file->header.size, replay);
    }
    trace_finish(captures->trace);
    return captures;
}

struct trace *captures_trace(const struct captures *captures)
{
    return captures->trace;
}

void captures_close(struct captures *captures)
{
    trace_free(captures->trace);
    g_array_unref(captures->files);
    g_byte_array_unref(captures->buffer);
    g_free(captures);
}
