/* Where reports and RenderDoc's captures go: zonetop's folder in the user's state, which lasts. */
#ifndef GPU_VULKAN_STORAGE_H
#define GPU_VULKAN_STORAGE_H

#include <limits.h>
#include <stdbool.h>

/* Makes that folder, and gives a path in it that is named for the program, the time and `what`. On
 * failure, errno says why. */
bool storage_path(const char *what, char path[PATH_MAX]);

#endif
