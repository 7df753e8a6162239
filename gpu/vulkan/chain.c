#include "gpu/vulkan/chain.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* Twice the largest struct that can extend a device or a submission. */
#define STRUCT_LIMIT 512

struct scratch {
    struct scratch *next;
    uint64_t bytes[];
};

void *scratch_take(struct scratch **scratch, size_t count, size_t size)
{
    struct scratch *piece = calloc(1, sizeof *piece + count * size);
    if (!piece)
        return NULL;
    piece->next = *scratch;
    *scratch = piece;
    return piece->bytes;
}

void scratch_free(struct scratch *scratch)
{
    for (struct scratch *next; scratch; scratch = next) {
        next = scratch->next;
        free(scratch);
    }
}

const void *chain_find(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *each = chain;
    while (each && each->sType != type)
        each = each->pNext;
    return each;
}

void *chain_link(const void *chain, VkStructureType type, VkLayerFunction function)
{
    const VkLayerDeviceCreateInfo *each = chain_find(chain, type);
    while (each && each->function != function)
        each = chain_find(each->pNext, type);
    return (void *)each;
}

/* The chain may be in read-only memory, and may hold structs newer than our headers, whose sizes
 * are unknown. So the kernel copies more than enough of each, and stops at a page that is not
 * there. */
static VkBaseOutStructure *copy_struct(struct scratch **scratch, const void *original, size_t size)
{
    if (size) {
        void *copy = scratch_take(scratch, 1, size);
        return copy ? memcpy(copy, original, size) : NULL;
    }
    size_t first = 4096 - (uintptr_t)original % 4096;
    first = first < STRUCT_LIMIT ? first : STRUCT_LIMIT;
    struct iovec from[] = {{(void *)original, first},
                           {(char *)original + first, STRUCT_LIMIT - first}};
    struct iovec to = {scratch_take(scratch, 1, STRUCT_LIMIT), STRUCT_LIMIT};
    return to.iov_base && process_vm_readv(getpid(), &to, 1, from, 2, 0) > 0 ? to.iov_base : NULL;
}

void *chain_edit(struct scratch **scratch, const void **chain, VkStructureType type, size_t size)
{
    VkBaseOutStructure head = {.pNext = (void *)*chain};
    for (VkBaseOutStructure *copy = &head;
         (copy = copy->pNext =
              copy_struct(scratch, copy->pNext, copy->pNext->sType == type ? size : 0));)
        if (copy->sType == type) {
            *chain = head.pNext;
            return copy;
        }
    return NULL;
}
