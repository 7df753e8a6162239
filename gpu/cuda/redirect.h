/* Makes a shared library's exported function lead to one of ours, for everyone else. */
#ifndef GPU_CUDA_REDIRECT_H
#define GPU_CUDA_REDIRECT_H

#include <stdbool.h>

/* Later lookups and bindings give `replacement`, and so do the imports of what is loaded already.
 * Addresses that were taken with dlsym stay as they are. Returns whether anything imports it. */
bool redirect(const char *symbol, void *original, void *replacement);

#endif
