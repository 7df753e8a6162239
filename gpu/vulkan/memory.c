#include "gpu/vulkan/memory.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/vulkan/policy.h"

struct allocation {
    int64_t size;
    uint32_t heap;
};

void memory_plot(const struct device *device, const char *what, double value)
{
    if (!policy_watched())
        return;
    char name[64];
    snprintf(name, sizeof name, "%s, GPU%u", what, device->index);
    module_plot(name, value);
}

static void plot_heap(const struct device *device, uint32_t heap, const char *what, double value)
{
    char name[32];
    snprintf(name, sizeof name, "heap %u %s", heap, what);
    memory_plot(device, name, value);
}

/* Where the driver gives no budget, it is the heap's size. */
void memory_plot_all(const struct device *device)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budgets = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 all = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &budgets};
    if (device->has.budget)
        device->instance->GetPhysicalDeviceMemoryProperties2(device->gpu, &all);
    for (uint32_t heap = 0; heap < device->memory.memoryHeapCount; heap++) {
        if (!device->heap_bytes[heap])
            continue;
        plot_heap(device, heap, "bytes", (double)device->heap_bytes[heap]);
        plot_heap(device, heap, "budget",
                  (double)(device->has.budget ? budgets.heapBudget[heap]
                                              : device->memory.memoryHeaps[heap].size));
    }
    if (device->allocations)
        memory_plot(device, "allocations", (double)device->allocations);
}

static void account(struct device *device, const struct allocation *allocation, int sign)
{
    int64_t before =
        atomic_fetch_add(&device->heap_bytes[allocation->heap], sign * allocation->size);
    device->allocations += sign;
    if (!before) {
        memory_plot_all(device);
        return;
    }
    plot_heap(device, allocation->heap, "bytes", (double)(before + sign * allocation->size));
    memory_plot(device, "allocations", (double)device->allocations);
}

HOOK(VkResult, AllocateMemory,
     (VkDevice handle, const VkMemoryAllocateInfo *info, HEAP, VkDeviceMemory *made))
{
    struct device *device = device_of(handle);
    zt_zone zone = CPU_ZONE("vkAllocateMemory");
    VkResult result = device->next.AllocateMemory(handle, info, heap, made);
    backend->value((double)info->allocationSize);
    backend->end(zone);
    if (result)
        return result;
    struct allocation allocation = {(int64_t)info->allocationSize,
                                    device->memory.memoryTypes[info->memoryTypeIndex].heapIndex};
    const struct allocation *kept = objects_add_copy(device, VK_OBJECT_TYPE_DEVICE_MEMORY,
                                                     HANDLE(*made), &allocation, sizeof allocation);
    if (kept) {
        account(device, kept, 1);
        backend->allocated(module_pool(device->index), (uintptr_t)kept, info->allocationSize, 0);
    }
    return result;
}

HOOK(void, FreeMemory, (VkDevice handle, VkDeviceMemory memory, HEAP))
{
    struct device *device = device_of(handle);
    struct allocation *allocation =
        objects_remove(device, VK_OBJECT_TYPE_DEVICE_MEMORY, HANDLE(memory));
    zt_zone zone = CPU_ZONE("vkFreeMemory");
    device->next.FreeMemory(handle, memory, heap);
    backend->end(zone);
    if (allocation) {
        account(device, allocation, -1);
        backend->freed(module_pool(device->index), (uintptr_t)allocation);
    }
    free(allocation);
}
