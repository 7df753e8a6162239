/*
 * Follows a command buffer as it is recorded, and puts marks around what is to be timed.
 *
 * One mark serves as the end of one action and the start of the next. A mark is only ever put next
 * to a command that does work, for nothing may come between a suspended pass and its resumption,
 * and a label alone does not show whether it lies there.
 */
#ifndef GPU_VULKAN_RECORDING_H
#define GPU_VULKAN_RECORDING_H

#include "gpu/vulkan/pipelines.h"
#include "gpu/vulkan/script.h"
#include "gpu/vulkan/targets.h"

enum bind_point {
    BOUND_GRAPHICS,
    BOUND_COMPUTE,
    BOUND_RAYS,
    BOUND_COUNT
};

/*
 * Listing a draw costs a third as much as recording it. So where they are too many to be shown, a
 * run of one command with one pipeline is listed by its first, and the rest are counted here.
 * A recording owns the counter that its handle leads to, unless another came first.
 */
struct counter {
    _Alignas(64) _Atomic uintptr_t run; /* the handle plus the command; 0 between runs */
    uint64_t repeats;
    const struct device_functions *next;
    struct recorder *_Atomic owner;
};

#define COUNTER_BITS 10

extern HIDDEN struct counter counters[1U << COUNTER_BITS];

static inline struct counter *counter_of(VkCommandBuffer handle)
{
    return &counters[(uint32_t)HANDLE(handle) * UINT32_C(0x61c88647) >> (32 - COUNTER_BITS)];
}

struct recorder {
    const struct device_functions *next;
    struct script *script;   /* NULL until it is begun, or if there was no memory */
    struct counter *counter; /* NULL if every draw is listed */
    bool plain_draws;        /* another draw needs nothing but listing */
    bool drawing;            /* the last action was a draw with the bound pipeline */
    bool each_draw;
    bool statistics;
    bool crumbs;
    bool simultaneous;
    bool in_pass;
    bool closed_pass; /* in which there may be no marks */
    bool worked;
    bool fresh;      /* nothing has come since the last mark */
    bool wants_mark; /* before the next work */
    uint32_t marks_left;
    uint32_t query; /* the mark of the statistics that are being taken, or NO_MARK */
    uint32_t subpass;
    bool multiview;
    struct binding bound[BOUND_COUNT];

    struct device *device;
    VkCommandBuffer handle;
    uint32_t family;
    bool secondary;
    bool protected;
    bool used; /* it has been begun before */
    struct recorder *next_in_pool;
    struct recorder **link;
};

/* NULL for one that is not the program's. */
static inline struct recorder *recorder_of(VkCommandBuffer handle)
{
    return objects_data(NULL, VK_OBJECT_TYPE_COMMAND_BUFFER, HANDLE(handle));
}

/* Its name, or one for all that have none. */
uint16_t buffer_site(VkCommandBuffer handle);

void recording_begin(struct recorder *recorder, const VkCommandBufferBeginInfo *info);

void recording_end(struct recorder *recorder);

/* Lets go of the last recording, whether or not it was ended. */
void recording_forget(struct recorder *recorder);

/* Before the end of a subpass or a pass. */
void recording_end_draws(struct recorder *recorder);

void recording_bind(struct recorder *recorder, VkPipelineBindPoint point, VkPipeline pipeline);

/* On each side of a command that does work. The action needs only its command and arguments. */
void recording_before(struct recorder *recorder, struct action action);
void recording_after(struct recorder *recorder, enum command command);

void recording_before_pass(struct recorder *recorder, struct action action,
                           struct pass_traits pass);
void recording_after_subpass(struct recorder *recorder, enum command command,
                             VkSubpassContents contents);
void recording_after_pass_end(struct recorder *recorder);

void recording_before_calls(struct recorder *recorder, uint32_t count, const VkCommandBuffer *all);
void recording_after_calls(struct recorder *recorder);

vulkan_zone recording_zone;

#endif
