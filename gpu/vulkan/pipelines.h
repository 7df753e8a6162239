/* Pipelines and their shaders. The SPIR-V is kept for crash reports, up to 256 MiB in all. */
#ifndef GPU_VULKAN_PIPELINES_H
#define GPU_VULKAN_PIPELINES_H

#include "gpu/vulkan/devices.h"

struct shader {
    _Atomic uint32_t holders;
    uint64_t hash; /* XXH3 of the code */
    size_t size;   /* 0 if it was not kept */
    uint32_t code[];
};

/* Both take NULL. */
struct shader *shader_hold(struct shader *shader);
void shader_release(struct shader *shader);

struct stage {
    struct shader *shader; /* NULL if it was given by an identifier */
    VkShaderStageFlagBits which;
    uint16_t name; /* of its module */
};

struct pipeline {
    _Atomic uint16_t site; /* these two are made when it is first bound */
    _Atomic uint16_t shaders;
    uint32_t count;
    struct stage stages[];
};

struct binding {
    VkPipeline handle;
    uint16_t site;
    uint16_t shaders; /* a label */
};

struct binding pipelines_binding(const struct device *device, VkPipeline handle);

#endif
