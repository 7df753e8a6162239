/* Awkward but valid uses of Vulkan. A case opens a device, and main() closes it and reports. */
#ifndef TESTS_VULKAN_CASES_H
#define TESTS_VULKAN_CASES_H

#include "tally.h"
#include "tests/programs/scenario.h"
#include "workload.h"

#define ONCE VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
#define REUSABLE 0
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

/* Each case, and its number if none is given. */
#define CASES(X)                                                                                   \
    X(abandon, 0)                                                                                  \
    X(backlog, 1000)                                                                               \
    X(basic, 10)                                                                                   \
    X(crash, 0)                                                                                    \
    X(features, 3)                                                                                 \
    X(flood, 100000)                                                                               \
    X(hazard, 0)                                                                                   \
    X(input_bound, 50)                                                                             \
    X(labels, 1)                                                                                   \
    X(multiview, 1)                                                                                \
    X(numbered, 70)                                                                                \
    X(obey, 0)                                                                                     \
    X(old, 3)                                                                                      \
    X(queries, 1)                                                                                  \
    X(rays, 3)                                                                                     \
    X(resubmit, 10)                                                                                \
    X(secondaries, 1)                                                                              \
    X(simultaneous, 10)                                                                            \
    X(slow, 2)                                                                                     \
    X(stall, 500)                                                                                  \
    X(suspend, 1)                                                                                  \
    X(sync_bound, 1000)                                                                            \
    X(threads, 50)                                                                                 \
    X(timed, 5)                                                                                    \
    X(transfer, 3)                                                                                 \
    X(unsubmitted, 2000)

#define DECLARE_CASE(name, usual) void case_##name(long number);
CASES(DECLARE_CASE)

/* Opens Vulkan 1.3 with multiview, timeline semaphores, dynamic rendering and synchronization2. */
void start(void);
void start_with(VkDeviceCreateInfo wishes); /* After open_instance(), with no features added. */
void finish(void);

/* Waits for the device, and adds the workload's results and readback to the hash. */
void collect(void);
void report_time(const char *name, double nanoseconds);
void report_number(const char *name, long number);

VkCommandBuffer record(const char *name, VkCommandBufferUsageFlags usage);
VkCommandBuffer seal(VkCommandBuffer commands);
VkCommandBuffer record_dispatch(const char *name, VkCommandBufferUsageFlags usage,
                                VkPipeline pipeline);

/* Batches that are given a gate start only when the host opens it. */
VkSemaphore create_gate(void);
void open_gate(VkSemaphore gate);
void submit_batch(VkQueue queue, VkSemaphore gate, uint32_t count, const VkCommandBuffer *buffers);
void submit(VkCommandBuffer commands);
void run(VkCommandBuffer commands, long times); /* Waits each time. */

/* Brings an image into the general layout, with a barrier. */
void discard(VkCommandBuffer commands, struct image image);
void begin_rendering(VkCommandBuffer commands, const struct pass *pass, VkRenderingFlags flags);

/* For passes of either kind. The last is a whole one, with `count` triangles and a download. */
void begin_pass(VkCommandBuffer commands, const struct pass *pass);
void end_pass(VkCommandBuffer commands, const struct pass *pass);
void draw_pass(VkCommandBuffer commands, const struct pass *pass, VkPipeline pipeline,
               uint32_t count);

#endif
