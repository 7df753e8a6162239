#include "tally.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The parentheses keep the macro of the same name from expanding. */
#define FORWARD(name, commands, ...) (name)(tally(commands, #name), __VA_ARGS__)

enum {
    KINDS = 32,
    RECORDINGS = 64
};

struct counts {
    VkCommandBuffer commands;
    long calls[KINDS], copied, filled;
};

VkImage bc1_image;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *kinds[KINDS];
static struct counts executed;
static long submissions;

/* Only the latest are remembered, so that the tally never adds to a case's memory. */
static struct counts recordings[RECORDINGS];
static unsigned next_recording;

static struct counts *recording_of(VkCommandBuffer commands, bool may_be_new)
{
    struct counts *found = NULL;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < RECORDINGS && !found; i++)
        if (recordings[i].commands == commands)
            found = &recordings[i];
    if (may_be_new) {
        found = found ? found : &recordings[next_recording++ % RECORDINGS];
        *found = (struct counts){.commands = commands};
    }
    pthread_mutex_unlock(&lock);
    if (!found)
        abort();
    return found;
}

VkCommandBuffer tally_begin(VkCommandBuffer commands)
{
    return recording_of(commands, true)->commands;
}

VkCommandBuffer tally(VkCommandBuffer commands, const char *name)
{
    int kind = 0;
    pthread_mutex_lock(&lock);
    while (kinds[kind] && strcmp(kinds[kind], name) != 0)
        kind++;
    kinds[kind] = name;
    pthread_mutex_unlock(&lock);
    recording_of(commands, false)->calls[kind]++;
    return commands;
}

static void add(struct counts *sum, VkCommandBuffer commands)
{
    const struct counts *part = recording_of(commands, false);
    for (int i = 0; i < KINDS; i++)
        sum->calls[i] += part->calls[i];
    sum->copied += part->copied;
    sum->filled += part->filled;
}

static void add_texels(VkCommandBuffer commands, VkImage image, VkExtent3D extent, uint32_t layers)
{
    long texels = (long)extent.width * extent.height * extent.depth * layers;
    recording_of(commands, false)->copied += image == bc1_image ? texels / 2 : texels * 4;
}

void tally_vkCmdCopyBuffer(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count,
                           const VkBufferCopy *regions)
{
    for (uint32_t i = 0; i < count; i++)
        recording_of(commands, false)->copied += (long)regions[i].size;
    FORWARD(vkCmdCopyBuffer, commands, from, to, count, regions);
}

void tally_vkCmdCopyBufferToImage(VkCommandBuffer commands, VkBuffer from, VkImage to,
                                  VkImageLayout layout, uint32_t count,
                                  const VkBufferImageCopy *regions)
{
    for (uint32_t i = 0; i < count; i++)
        add_texels(commands, to, regions[i].imageExtent, regions[i].imageSubresource.layerCount);
    FORWARD(vkCmdCopyBufferToImage, commands, from, to, layout, count, regions);
}

void tally_vkCmdCopyImage(VkCommandBuffer commands, VkImage from, VkImageLayout from_layout,
                          VkImage to, VkImageLayout to_layout, uint32_t count,
                          const VkImageCopy *regions)
{
    for (uint32_t i = 0; i < count; i++)
        add_texels(commands, from, regions[i].extent, regions[i].srcSubresource.layerCount);
    FORWARD(vkCmdCopyImage, commands, from, from_layout, to, to_layout, count, regions);
}

void tally_vkCmdCopyImageToBuffer(VkCommandBuffer commands, VkImage from, VkImageLayout layout,
                                  VkBuffer to, uint32_t count, const VkBufferImageCopy *regions)
{
    for (uint32_t i = 0; i < count; i++)
        add_texels(commands, from, regions[i].imageExtent, regions[i].imageSubresource.layerCount);
    FORWARD(vkCmdCopyImageToBuffer, commands, from, layout, to, count, regions);
}

void tally_vkCmdFillBuffer(VkCommandBuffer commands, VkBuffer to, VkDeviceSize offset,
                           VkDeviceSize size, uint32_t word)
{
    recording_of(commands, false)->filled += (long)size;
    FORWARD(vkCmdFillBuffer, commands, to, offset, size, word);
}

void tally_vkCmdUpdateBuffer(VkCommandBuffer commands, VkBuffer to, VkDeviceSize offset,
                             VkDeviceSize size, const void *data)
{
    recording_of(commands, false)->filled += (long)size;
    FORWARD(vkCmdUpdateBuffer, commands, to, offset, size, data);
}

void tally_vkCmdExecuteCommands(VkCommandBuffer commands, uint32_t count,
                                const VkCommandBuffer *secondaries)
{
    for (uint32_t i = 0; i < count; i++)
        add(recording_of(commands, false), secondaries[i]);
    FORWARD(vkCmdExecuteCommands, commands, count, secondaries);
}

/* No case submits from two threads at once. */
VkResult tally_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                             VkFence fence)
{
    for (uint32_t i = 0; i < count; i++) {
        submissions += batches[i].commandBufferCount > 0;
        for (uint32_t j = 0; j < batches[i].commandBufferCount; j++)
            add(&executed, batches[i].pCommandBuffers[j]);
    }
    return (vkQueueSubmit)(queue, count, batches, fence);
}

VkResult tally_vkQueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                              VkFence fence)
{
    for (uint32_t i = 0; i < count; i++) {
        submissions += batches[i].commandBufferInfoCount > 0;
        for (uint32_t j = 0; j < batches[i].commandBufferInfoCount; j++)
            add(&executed, batches[i].pCommandBufferInfos[j].commandBuffer);
    }
    return (vkQueueSubmit2)(queue, count, batches, fence);
}

void print_tally(void)
{
    printf("\"commands\": {");
    for (int i = 0, printed = 0; i < KINDS; i++)
        if (executed.calls[i])
            printf("%s\"%s\": %ld", printed++ ? ", " : "", kinds[i], executed.calls[i]);
    printf("}, \"submissions\": %ld, \"bytes_copied\": %ld, \"bytes_filled\": %ld", submissions,
           executed.copied, executed.filled);
}
