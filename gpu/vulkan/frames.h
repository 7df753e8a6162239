/*
 * Where a device's frames end: at each present. A program with no window is taken to end one with
 * each submission that has a fence, and with each wait that follows submissions that had none.
 */
#ifndef GPU_VULKAN_FRAMES_H
#define GPU_VULKAN_FRAMES_H

#include "gpu/vulkan/layer.h"

#define FRAMES_KEPT 16

struct frame {
    int64_t began;
    int64_t ended;
    uint32_t submissions;
    struct summary summary;
};

struct frames {
    pthread_mutex_t lock;
    uint64_t number; /* of the current one, from 0 */
    bool copies;     /* any has */
    struct frame ring[FRAMES_KEPT];
};

enum boundary {
    BOUNDARY_NONE,
    BOUNDARY_SUBMIT,
    BOUNDARY_FENCE,
    BOUNDARY_WAIT,
    BOUNDARY_PRESENT
};

struct device;

/* Returns the number of the frame that the submission is in. */
uint64_t frames_add(struct device *device, const struct summary *summary, int64_t submitted);

/* Ends the frame, if that is what ends one. */
void frames_end(struct device *device, enum boundary boundary);

#endif
