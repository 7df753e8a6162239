#include "trace/capture_writer.h"

#include <errno.h>
#include <unistd.h>

#include "trace/capture_format.h"
#include "trace/history.h"
#include "trace/ingest.h"
#include "trace/summary.h"
#include "transport/folder.h"

/* A file that is cut short is read from its last summary on. They are at least this far apart,
 * and take no more than a small part of the file. */
#define SUMMARY_DISTANCE (UINT64_C(32) << 20)
#define SUMMARY_SHARE 64

struct capture_writer {
    int file;
    int error;
    struct trace *trace;
    uint64_t size;
    uint64_t summary_due;
};

static void write_bytes(struct capture_writer *writer, const void *bytes, size_t size)
{
    while (size && !writer->error) {
        ssize_t written = write(writer->file, bytes, size);
        if (written < 0) {
            writer->error = errno == EINTR ? 0 : errno;
            continue;
        }
        bytes = (const char *)bytes + written;
        size -= (size_t)written;
        writer->size += (uint64_t)written;
    }
}

static uint64_t write_chunk(struct capture_writer *writer, enum chunk_type type, const void *bytes,
                            size_t size)
{
    uint64_t place = writer->size;
    struct chunk_header header = {.mark = CHUNK_MARK,
                                  .type = type,
                                  .size = (uint32_t)size,
                                  .checksum = chunk_checksum(type, bytes, (uint32_t)size)};
    write_bytes(writer, &header, sizeof header);
    write_bytes(writer, bytes, size);
    return place;
}

static uint64_t store_sketch(void *context, GBytes *sketch)
{
    return write_chunk(context, CHUNK_SKETCH, g_bytes_get_data(sketch, NULL),
                       g_bytes_get_size(sketch));
}

static uint64_t write_summary(struct capture_writer *writer)
{
    g_autoptr(GBytes) summary = summary_save(writer->trace);
    size_t size = g_bytes_get_size(summary);
    writer->summary_due = writer->size + MAX(SUMMARY_DISTANCE, (uint64_t)size * SUMMARY_SHARE);
    return write_chunk(writer, CHUNK_SUMMARY, g_bytes_get_data(summary, NULL), size);
}

struct capture_writer *capture_writer_new(int file, struct trace *trace)
{
    struct capture_writer *writer = g_new(struct capture_writer, 1);
    *writer =
        (struct capture_writer){.file = file, .trace = trace, .summary_due = SUMMARY_DISTANCE};
    history_use_file(trace->history,
                     &(struct history_file){.context = writer, .store_sketch = store_sketch});
    struct capture_header header = {.magic = CAPTURE_MAGIC,
                                    .version = CAPTURE_VERSION,
                                    .size = sizeof header,
                                    .id = folder_new_id(),
                                    .writer = VERSION};
    write_bytes(writer, &header, sizeof header);
    return writer;
}

const char *capture_writer_add(struct capture_writer *writer, const uint8_t *batch, size_t size)
{
    const char *error =
        trace_ingest(writer->trace, batch, size, write_chunk(writer, CHUNK_BATCH, batch, size));
    if (writer->size >= writer->summary_due)
        write_summary(writer);
    return error;
}

uint64_t capture_writer_size(const struct capture_writer *writer)
{
    return writer->size;
}

int capture_writer_error(const struct capture_writer *writer)
{
    return writer->error;
}

int capture_writer_close(struct capture_writer *writer, uint64_t *size)
{
    uint64_t summary = write_summary(writer);
    write_chunk(writer, CHUNK_END, &summary, sizeof summary);
    history_use_file(writer->trace->history, &(struct history_file){0});
    int error = close(writer->file) && !writer->error ? errno : writer->error;
    *size = writer->size;
    g_free(writer);
    return error;
}
