/* Source lines for PC samples, from the binaries that were built with them (nvcc -lineinfo). */
#ifndef GPU_CUDA_SOURCES_H
#define GPU_CUDA_SOURCES_H

#include "gpu/cuda/api.h"

/* From CUPTI, as a module's kernel is launched. */
void sources_note_module(const CUpti_ModuleResourceData *module);

/* For the collector: a label such as "attention.cu:112", or 0 if the line is not known. */
uint32_t sources_place(uint64_t checksum, const char *function, uint32_t function_site,
                       uint64_t offset);

/* Lets finding lines take this much more time. Each is looked up once, and may take a millisecond.
 */
void sources_allow(int64_t time);

#endif
