#include "tui/export.h"

#include <errno.h>
#include <unistd.h>

#define SPILL_SIZE (256U << 10)

void export_flush(struct export_file *file)
{
    for (size_t done = 0; !file->error && done < file->buffer->len;) {
        ssize_t size = write(file->descriptor, file->buffer->str + done, file->buffer->len - done);
        if (size >= 0)
            done += (size_t)size;
        else if (errno != EINTR)
            file->error = errno;
    }
    g_string_truncate(file->buffer, 0);
}

void export_spill(struct export_file *file)
{
    if (file->buffer->len >= SPILL_SIZE)
        export_flush(file);
}
