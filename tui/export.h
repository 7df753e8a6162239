/* The formats that `zonetop export` writes, and the file that they write to. */
#ifndef TUI_EXPORT_H
#define TUI_EXPORT_H

#include "trace/export_profile.h"

/* Append to `buffer`, and call export_spill() now and then. */
struct export_file {
    int descriptor;
    int error; /* the errno of the first write that failed; nothing is written after it */
    GString *buffer;
};

/* Writes the buffer out: at once, or only if it has grown large. */
void export_flush(struct export_file *file);
void export_spill(struct export_file *file);

void export_chrome(struct export_file *file, struct export_pass *pass);
void export_folded(struct export_file *file, const struct trace *trace,
                   const struct profile *profile);
void export_pprof(struct export_file *file, const struct trace *trace,
                  const struct profile *profile);

/* Rounds a sum to something that any reader can hold. */
static inline uint64_t export_whole(double sum)
{
    return (uint64_t)CLAMP(sum + 0.5, 0, 0x1p62);
}

#endif
