/* Names the addresses of one ELF file, by its symbols and its DWARF, wherever those are kept. */
#ifndef TRACE_SYMBOLS_H
#define TRACE_SYMBOLS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* NULL unless that version of the file is at the path, here or as the process sees it. */
struct symbols *symbols_open(const char *path, uint64_t stamp, uint32_t pid);
void symbols_close(struct symbols *symbols);

/* Appends what a SYMBOL record has after the path; nothing if the address is in no known function
 * or variable. With `quickly`, it goes by symbols alone. */
void symbols_describe(struct symbols *symbols, uint64_t address, bool quickly, GString *text);

#endif
