/* Naming and creating a capture file. */
#ifndef TUI_CAPTURE_FILE_H
#define TUI_CAPTURE_FILE_H

#include <stdbool.h>

/* Fills in {host}, {pid}, {rank}, {job} and {time}. NULL for any other word in braces. */
char *capture_file_name(const char *pattern);

/* Returns the descriptor, or -1 and the reason. */
int capture_file_create(const char *path, bool replace, char **error);

#endif
