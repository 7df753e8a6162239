/* Reading and changing the program's pNext chains, in memory that lasts for one call. */
#ifndef GPU_VULKAN_CHAIN_H
#define GPU_VULKAN_CHAIN_H

#include "gpu/vulkan/layer.h"

/* Starts as NULL. */
struct scratch;

/* Zeroed; NULL if there is no memory. */
void *scratch_take(struct scratch **scratch, size_t count, size_t size);
void scratch_free(struct scratch *scratch);

/* NULL if the chain has no such struct. */
const void *chain_find(const void *chain, VkStructureType type);

/* The loader's struct of that type and function, which it lets layers change. */
void *chain_link(const void *chain, VkStructureType type, VkLayerFunction function);

/* Replaces the chain with one whose struct of that type, which it must have, may be changed.
 * Returns that struct, or NULL if it cannot be done. Its `size` may be 0 for unknown. */
void *chain_edit(struct scratch **scratch, const void **chain, VkStructureType type, size_t size);

#endif
