/*
 * Just enough Vulkan for headless programs. One device is open at a time, and it owns all that is
 * created here. Every pipeline has the same inputs: a storage buffer, a storage image and two words
 * of push constants. Images rest in the general layout. Any error ends the program.
 */
#ifndef EXAMPLES_VULKAN_HELPER_H
#define EXAMPLES_VULKAN_HELPER_H

#include <stdbool.h>
#include <stdint.h>

#include <vulkan/vulkan.h>

#define COUNT(array) ((uint32_t)(sizeof(array) / sizeof *(array)))
#define CHECK(call) check(call, #call)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define KEEP(type, handle, name) keep(VK_OBJECT_TYPE_##type, handle, name)
#define INSTANCE_FUNCTION(name) ((PFN_##name)vkGetInstanceProcAddr(gpu.instance, #name))
#define SHADER(code) ((struct shader){code, sizeof code})

#define COLOUR_FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define ON_DEVICE VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
#define ON_HOST (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define NO_FAMILY UINT32_MAX

struct layout {
    VkPipelineLayout handle;
    VkShaderStageFlags stages; /* Those that see the push constants. */
};

struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    uint32_t family;
    VkQueueFamilyProperties family_properties;
    VkDevice device;
    VkQueue queue, second_queue; /* The second is null if the family has only one. */
    VkCommandPool pool;
    VkDescriptorSetLayout set_layout;
    struct layout graphics, compute;
    PFN_vkSetDebugUtilsObjectNameEXT set_name;
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;
};

struct buffer {
    VkBuffer handle;
    VkDeviceSize size;
    void *mapped; /* Starts as zeros. Null unless the buffer is ON_HOST. */
};

struct image {
    VkImage handle;
    VkImageView view; /* Only with COLOUR_FORMAT. */
    uint32_t side, layers;
};

/* Clears its image, then blends additively. With several layers it is a multiview pass. */
struct pass {
    VkRenderPassBeginInfo begin;
    struct image image;
    uint32_t view_mask;
};

struct shader {
    const uint32_t *code;
    size_t size;
};

struct frame {
    VkCommandBuffer commands;
    VkFence done;
};

extern struct gpu gpu;

/* device.c */
void check(VkResult result, const char *call);
void require(bool present, const char *what); /* Exits with status 77 if it is not. */
void open_instance(uint32_t version, bool debug_utils);
uint32_t find_family(VkQueueFlags wanted, VkQueueFlags unwanted);
void open_device(VkDeviceCreateInfo wishes); /* Fills in the type, and queues of gpu.family. */
void close_gpu(void);
void name_object(VkObjectType type, void *handle, const char *name);
void keep(VkObjectType type, void *handle, const char *name); /* Until close_gpu(). */

/* resources.c */
struct buffer create_buffer(const char *name, VkDeviceSize size, VkBufferUsageFlags usage,
                            VkMemoryPropertyFlags place);
struct image create_image(const char *name, VkFormat format, uint32_t side, uint32_t layers);
VkDescriptorSet create_set(struct buffer buffer, struct image image);
uint64_t hash_buffer(uint64_t hash, struct buffer buffer);

/* pipelines.c. A pass with no subpasses is for dynamic rendering. */
struct pass create_pass(const char *name, struct image image, uint32_t subpasses);
VkPipelineShaderStageCreateInfo create_stage(VkShaderStageFlagBits stage, struct shader shader);
VkPipeline create_compute(const char *name, struct shader shader);
VkPipeline create_graphics(const char *name, const struct pass *pass, uint32_t subpass,
                           struct shader vertex, struct shader fragment);

/* commands.c */
VkCommandPool create_pool(void); /* The caller keeps or destroys it. */
VkCommandBuffer create_commands(const char *name, VkCommandPool pool, VkCommandBufferLevel level);
VkCommandBuffer begin_commands(VkCommandBuffer commands, VkCommandBufferUsageFlags usage);
struct frame create_frame(const char *name, VkCommandPool pool);
void await_frame(struct frame frame);
VkCommandBuffer begin_frame(struct frame frame);
void submit_frame(struct frame frame);
void begin_label(VkCommandBuffer commands, const char *name);
void end_label(VkCommandBuffer commands);
void bind_pipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline,
                   VkDescriptorSet set);
void push(VkCommandBuffer commands, struct layout layout, uint32_t first, uint32_t second);
void barrier(VkCommandBuffer commands); /* Orders everything, and shows writes to the host. */
VkBufferImageCopy whole_image(struct image image);
void download(VkCommandBuffer commands, struct image image, struct buffer buffer);

#endif
