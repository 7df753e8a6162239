/* Buffers, images and descriptor sets. */
#include <string.h>

#include "helper.h"

/* Types come in order of speed. Being ON_DEVICE is only a preference. */
static uint32_t find_memory(uint32_t allowed, VkMemoryPropertyFlags place)
{
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu.physical, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        if ((allowed >> i & 1) && (memory.memoryTypes[i].propertyFlags & place) == place)
            return i;
    require(place & ON_DEVICE, "another type of memory");
    return find_memory(allowed, place & ~ON_DEVICE);
}

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags place,
                               bool addressed)
{
    VkMemoryAllocateFlagsInfo flags = {TYPE(MEMORY_ALLOCATE_FLAGS_INFO),
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .pNext = addressed ? &flags : NULL,
                                 .allocationSize = needs.size,
                                 .memoryTypeIndex = find_memory(needs.memoryTypeBits, place)};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(gpu.device, &info, NULL, &memory));
    KEEP(DEVICE_MEMORY, memory, NULL);
    return memory;
}

struct buffer create_buffer(const char *name, VkDeviceSize size, VkBufferUsageFlags usage,
                            VkMemoryPropertyFlags place)
{
    struct buffer buffer = {.size = size};
    usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = size, .usage = usage};
    CHECK(vkCreateBuffer(gpu.device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu.device, buffer.handle, &needs);
    VkDeviceMemory memory =
        allocate(needs, place, usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    CHECK(vkBindBufferMemory(gpu.device, buffer.handle, memory, 0));
    KEEP(BUFFER, buffer.handle, name);
    if (place & ON_HOST) {
        CHECK(vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped));
        memset(buffer.mapped, 0, size);
    }
    return buffer;
}

struct image create_image(const char *name, VkFormat format, uint32_t side, uint32_t layers)
{
    struct image image = {.side = side, .layers = layers};
    VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO),
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = format,
                              .extent = {side, side, 1},
                              .mipLevels = 1,
                              .arrayLayers = layers,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    if (format == COLOUR_FORMAT)
        info.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_STORAGE_BIT;
    CHECK(vkCreateImage(gpu.device, &info, NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu.device, image.handle, &needs);
    CHECK(vkBindImageMemory(gpu.device, image.handle, allocate(needs, ON_DEVICE, false), 0));
    KEEP(IMAGE, image.handle, name);
    if (format == COLOUR_FORMAT) {
        VkImageViewCreateInfo view = {
            TYPE(IMAGE_VIEW_CREATE_INFO), .image = image.handle, .format = format,
            .viewType = layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
            .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, layers}};
        CHECK(vkCreateImageView(gpu.device, &view, NULL, &image.view));
        KEEP(IMAGE_VIEW, image.view, NULL);
    }
    return image;
}

VkDescriptorSet create_set(struct buffer buffer, struct image image)
{
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1},
                                    {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1}};
    VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1,
                                       .poolSizeCount = COUNT(sizes), .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1,
                                        .pSetLayouts = &gpu.set_layout};
    CHECK(vkCreateDescriptorPool(gpu.device, &pool, NULL, &info.descriptorPool));
    KEEP(DESCRIPTOR_POOL, info.descriptorPool, NULL);
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(gpu.device, &info, &set));
    VkDescriptorBufferInfo buffer_info = {buffer.handle, 0, VK_WHOLE_SIZE};
    VkDescriptorImageInfo image_info = {VK_NULL_HANDLE, image.view, VK_IMAGE_LAYOUT_GENERAL};
    for (uint32_t i = 0; i < COUNT(sizes); i++) {
        VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET),
                                      .dstSet = set,
                                      .dstBinding = i,
                                      .descriptorCount = 1,
                                      .descriptorType = sizes[i].type,
                                      .pImageInfo = &image_info,
                                      .pBufferInfo = &buffer_info};
        vkUpdateDescriptorSets(gpu.device, 1, &write, 0, NULL);
    }
    return set;
}

uint64_t hash_buffer(uint64_t hash, struct buffer buffer)
{
    const uint64_t *words = buffer.mapped;
    for (size_t i = 0; i < buffer.size / sizeof *words; i++)
        hash = (hash ^ hash >> 29 ^ words[i]) * 6364136223846793005U + 1;
    return hash;
}
