/*
 * Puts our functions in front of the driver's.
 *
 * Programs reach the driver by linking, by dlsym and by cuGetProcAddress, and hold the addresses
 * before we are loaded. But every exported function only calls through one writable pointer in the
 * driver's own data. Replacing that pointer is atomic, changes no code, and works at any time.
 * NVIDIA does not document this, so each pointer is checked before it is touched.
 */
#ifndef GPU_CUDA_ENTRY_H
#define GPU_CUDA_ENTRY_H

#include "gpu/cuda/api.h"

struct hook {
    const char *symbol;
    void *replacement;
    void **original;
};

/* Opens the definition of the hook for a symbol. In its body, `real_<symbol>` is the driver's. */
#define HOOK(symbol, parameters)                                                                   \
    static CUresult hook_##symbol parameters;                                                      \
    HOT static __typeof__(hook_##symbol) *real_##symbol;                                           \
    __attribute__((section("cuda_hooks"), used,                                                    \
                   aligned(8))) static const struct hook entry_##symbol = {                        \
        #symbol, (void *)hook_##symbol, (void **)&real_##symbol};                                  \
    static CUresult hook_##symbol parameters

/* The pointer that an exported function calls through, or NULL if it is not built that way. */
void **entry_find(const void *function);

/* Hooks every listed function that the driver has, or none. */
bool entry_hook_all(void *driver);

#endif
