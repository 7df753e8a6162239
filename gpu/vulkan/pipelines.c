#include "gpu/vulkan/pipelines.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define CODE_LIMIT (256U << 20)

static _Atomic size_t code_kept;

static struct shader *shader_new(const VkShaderModuleCreateInfo *info)
{
    size_t size = code_kept + info->codeSize <= CODE_LIMIT ? info->codeSize : 0;
    struct shader *shader = malloc(sizeof *shader + size);
    if (!shader)
        return NULL;
    *shader = (struct shader){1, XXH3_64bits(info->pCode, info->codeSize), size};
    memcpy(shader->code, info->pCode, size);
    code_kept += size;
    return shader;
}

struct shader *shader_hold(struct shader *shader)
{
    if (shader)
        shader->holders++;
    return shader;
}

void shader_release(struct shader *shader)
{
    if (!shader || --shader->holders)
        return;
    code_kept -= shader->size;
    free(shader);
}

HOOK(VkResult, CreateShaderModule,
     (VkDevice handle, const VkShaderModuleCreateInfo *info, HEAP, VkShaderModule *made))
{
    struct device *device = device_of(handle);
    zt_zone zone = CPU_ZONE("vkCreateShaderModule");
    VkResult result = device->next.CreateShaderModule(handle, info, heap, made);
    backend->end(zone);
    struct shader *shader = result ? NULL : shader_new(info);
    if (shader && !objects_add(device, VK_OBJECT_TYPE_SHADER_MODULE, HANDLE(*made), shader))
        shader_release(shader);
    return result;
}

HOOK(void, DestroyShaderModule, (VkDevice handle, VkShaderModule module, HEAP))
{
    struct device *device = device_of(handle);
    shader_release(objects_remove(device, VK_OBJECT_TYPE_SHADER_MODULE, HANDLE(module)));
    device->next.DestroyShaderModule(handle, module, heap);
}

static void pipeline_free(struct pipeline *pipeline)
{
    while (pipeline && pipeline->count)
        shader_release(pipeline->stages[--pipeline->count].shader);
    free(pipeline);
}

static struct stage read_stage(const struct device *device,
                               const VkPipelineShaderStageCreateInfo *info)
{
    const struct object *module =
        objects_find(device, VK_OBJECT_TYPE_SHADER_MODULE, HANDLE(info->module));
    const VkShaderModuleCreateInfo *code =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    return (struct stage){module ? shader_hold(module->data)
                          : code ? shader_new(code)
                                 : NULL,
                          info->stage, module ? module->name : 0};
}

static const struct pipeline *library(const struct device *device,
                                      const VkPipelineLibraryCreateInfoKHR *libraries, uint32_t i)
{
    static const struct pipeline unknown;
    const struct pipeline *found =
        objects_data(device, VK_OBJECT_TYPE_PIPELINE, HANDLE(libraries->pLibraries[i]));
    return found ? found : &unknown;
}

static void follow(const struct device *device, VkPipeline handle, uint32_t count,
                   const VkPipelineShaderStageCreateInfo *stages,
                   const VkPipelineLibraryCreateInfoKHR *libraries)
{
    size_t total = count;
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++)
        total += library(device, libraries, i)->count;
    struct pipeline *pipeline = calloc(1, sizeof *pipeline + total * sizeof *pipeline->stages);
    if (!pipeline)
        return;
    for (uint32_t i = 0; i < count; i++)
        pipeline->stages[pipeline->count++] = read_stage(device, &stages[i]);
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++) {
        const struct pipeline *part = library(device, libraries, i);
        for (const struct stage *stage = part->stages; stage < part->stages + part->count; stage++)
            pipeline->stages[pipeline->count++] =
                (struct stage){shader_hold(stage->shader), stage->which, stage->name};
    }
    if (!objects_add(device, VK_OBJECT_TYPE_PIPELINE, HANDLE(handle), pipeline))
        pipeline_free(pipeline);
}

/* VkPipelineCreateFlags2CreateInfo, which is newer than the oldest headers that we build with. */
#define WIDE_FLAGS_TYPE ((VkStructureType)1000470005)
struct wide_flags {
    VkBaseInStructure base;
    uint64_t flags;
};

/* The stages of a part that has no shaders are ignored, and may be anything. */
static void follow_graphics(const struct device *device, VkPipeline handle,
                            const VkGraphicsPipelineCreateInfo *info)
{
    const VkPipelineLibraryCreateInfoKHR *libraries =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    const VkGraphicsPipelineLibraryCreateInfoEXT *part =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    const struct wide_flags *wide = chain_find(info->pNext, WIDE_FLAGS_TYPE);
    bool shaders =
        part ? part->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                              VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)
             : !(libraries && libraries->libraryCount) &&
                   !((wide ? wide->flags : info->flags) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);
    follow(device, handle, shaders ? info->stageCount : 0, info->pStages, libraries);
}

/* Some of a call's pipelines may be made although it fails. A deferred one is not made yet. */
#define CREATE(name, Info, extra, passed, follow_one)                                              \
    HOOK(VkResult, name,                                                                           \
         (VkDevice handle, LIST extra VkPipelineCache cache, uint32_t count, const Info *infos,    \
          HEAP, VkPipeline *made))                                                                 \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        zt_zone zone = CPU_ZONE("vk" #name);                                                       \
        VkResult result = device->next.name(handle, LIST passed cache, count, infos, heap, made);  \
        backend->value(count);                                                                     \
        backend->end(zone);                                                                        \
        for (uint32_t i = 0; result != VK_OPERATION_DEFERRED_KHR && i < count; i++)                \
            if (made[i])                                                                           \
                (follow_one);                                                                      \
        return result;                                                                             \
    }

CREATE(CreateGraphicsPipelines, VkGraphicsPipelineCreateInfo, (), (),
       follow_graphics(device, made[i], &infos[i]))
CREATE(CreateComputePipelines, VkComputePipelineCreateInfo, (), (),
       follow(device, made[i], 1, &infos[i].stage, NULL))
CREATE(CreateRayTracingPipelinesKHR, VkRayTracingPipelineCreateInfoKHR,
       (VkDeferredOperationKHR operation, ), (operation, ),
       follow(device, made[i], infos[i].stageCount, infos[i].pStages, infos[i].pLibraryInfo))

HOOK(void, DestroyPipeline, (VkDevice handle, VkPipeline subject, HEAP))
{
    struct device *device = device_of(handle);
    pipeline_free(objects_remove(device, VK_OBJECT_TYPE_PIPELINE, HANDLE(subject)));
    device->next.DestroyPipeline(handle, subject, heap);
}

static const char *stage_name(VkShaderStageFlagBits which)
{
    static const char *const names[] = {
        "vertex", "control", "evaluation", "geometry",    "fragment", "compute",      "task",
        "mesh",   "raygen",  "any-hit",    "closest-hit", "miss",     "intersection", "callable"};
    size_t bit = (size_t)__builtin_ctz((unsigned)which | 1U << 31);
    return bit < COUNT(names) ? names[bit] : "other";
}

/* One that has no name is named by its shaders, which is the same from run to run. */
static void describe(struct pipeline *pipeline, bool named)
{
    char text[1024] = "";
    uint64_t all = 0;
    for (const struct stage *stage = pipeline->stages; stage < pipeline->stages + pipeline->count;
         stage++) {
        size_t used = strlen(text);
        uint64_t hash = stage->shader ? stage->shader->hash : 0;
        snprintf(text + used, sizeof text - used, "%s%s %016" PRIx64 "%s%s", used ? ", " : "",
                 stage_name(stage->which), hash, stage->name ? " " : "",
                 stage->name ? backend->site_name(stage->name) : "");
        all = all * 31 + hash;
    }
    pipeline->shaders = objects_site(SITE_LABEL, text, NULL);
    snprintf(text, sizeof text, "pipeline %08" PRIx64, all >> 32);
    pipeline->site = named ? SITE_OTHER : objects_site(SITE_GPU, text, "(other pipelines)");
}

struct binding pipelines_binding(const struct device *device, VkPipeline handle)
{
    const struct object *object = objects_find(device, VK_OBJECT_TYPE_PIPELINE, HANDLE(handle));
    if (!object)
        return (struct binding){.handle = handle};
    struct pipeline *pipeline = object->data;
    uint16_t name = RELAXED(object->name);
    if (!pipeline->site)
        describe(pipeline, name);
    return (struct binding){handle, name ? name : pipeline->site, pipeline->shaders};
}
