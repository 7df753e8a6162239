/* Work of any length that leaves a trace in memory, for the cases and the benchmark. */
#ifndef TESTS_VULKAN_WORKLOAD_H
#define TESTS_VULKAN_WORKLOAD_H

#include "examples/vulkan/helper.h"

enum {
    SIDE = 64
};

struct workload {
    struct buffer results;  /* What dispatches add to. */
    struct buffer readback; /* Room for two layers of an image. */
    struct image target;
    VkDescriptorSet set;
};

extern struct workload workload;

void create_workload(void);
VkPipeline compute_pipeline(const char *name);
VkPipeline empty_pipeline(const char *name); /* Touches no memory, so it needs no barriers. */
VkPipeline graphics_pipeline(const char *name, const struct pass *pass, uint32_t subpass);

void bind_compute(VkCommandBuffer commands, VkPipeline pipeline, uint32_t rounds);
void bind_graphics(VkCommandBuffer commands, VkPipeline pipeline, uint32_t rounds);

/* A bind, one short dispatch and a barrier. */
void dispatch(VkCommandBuffer commands, VkPipeline pipeline);

/* A bind and `count` small triangles. */
void draw(VkCommandBuffer commands, VkPipeline pipeline, uint32_t count);

/* A pass with one triangle that covers the image. */
void fill_pass(VkCommandBuffer commands, const struct pass *pass, VkPipeline pipeline,
               uint32_t rounds);

#endif
