/* Notices other tools, such as torch.profiler, just before they begin to use CUPTI. It serves one
 * tool at a time, and lets a second take over its buffers without a word. */
#ifndef GPU_CUDA_RIVALS_H
#define GPU_CUDA_RIVALS_H

#include <stdbool.h>

/* Needs CUPTI loaded. `make_way` runs on the other tool's thread. Returns whether the program has a
 * library that could be such a tool. */
bool rivals_watch(void (*make_way)(void));

#endif
