/* Reads a queue's breadcrumbs: what has finished, what was running and what had not begun. */
#ifndef GPU_VULKAN_TRAIL_H
#define GPU_VULKAN_TRAIL_H

#include <stdio.h>

#include "gpu/vulkan/devices.h"

#define SUSPECT_LIMIT 32

/* What was running. */
struct suspects {
    uint32_t count;          /* commands */
    char first[400];         /* in words */
    uint32_t pipeline_count; /* the first few */
    VkPipeline pipelines[SUSPECT_LIMIT];
    uint16_t pipeline_sites[SUSPECT_LIMIT];
    bool waiting; /* a queue has not got past a semaphore */
};

/* Writes the queue's unfinished submissions as trees, and adds to the suspects. */
void trail_write(FILE *file, struct queue *queue, struct suspects *suspects);

/* Writes a text of the program's, with anything that a terminal might act on escaped. */
void trail_write_text(FILE *file, const char *text);

#endif
