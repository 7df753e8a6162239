#include "gpu/vulkan/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/vulkan/formats.h"

#define VIEW_LIMIT 12
#define REMEMBERED 256

struct image {
    const char *format;
    uint32_t layers;
};

struct view {
    VkImage image;
    const char *format;
};

struct views {
    uint32_t count;
    VkImageView all[VIEW_LIMIT];
};

struct pass {
    bool multiview;
    bool several;
};

#define CREATE(name, Info, Handle, object, type, ...)                                              \
    HOOK(VkResult, name, (VkDevice handle, const Info *info, HEAP, Handle *made))                  \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        VkResult result = device->next.name(handle, info, heap, made);                             \
        type data = __VA_ARGS__;                                                                   \
        if (!result)                                                                               \
            objects_add_copy(device, VK_OBJECT_TYPE_##object, HANDLE(*made), &data, sizeof data);  \
        return result;                                                                             \
    }

#define DESTROY(name, object)                                                                      \
    HOOK(void, Destroy##name, (VkDevice handle, Vk##name subject, HEAP))                           \
    {                                                                                              \
        struct device *device = device_of(handle);                                                 \
        free(objects_remove(device, VK_OBJECT_TYPE_##object, HANDLE(subject)));                    \
        device->next.Destroy##name(handle, subject, heap);                                         \
    }

static void add_view(struct views *views, VkImageView view)
{
    if (view && views->count < VIEW_LIMIT)
        views->all[views->count++] = view;
}

static struct views list_views(uint32_t count, const VkImageView *all)
{
    struct views views = {0};
    for (uint32_t i = 0; i < count; i++)
        add_view(&views, all[i]);
    return views;
}

static bool has_views(const VkRenderPassCreateInfo *info)
{
    const VkRenderPassMultiviewCreateInfo *views =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    return views && views->subpassCount && views->pViewMasks[0];
}

/* clang-format off */
CREATE(CreateImage, VkImageCreateInfo, VkImage, IMAGE, struct image, {format_name(info->format), info->arrayLayers})
CREATE(CreateImageView, VkImageViewCreateInfo, VkImageView, IMAGE_VIEW, struct view, {info->image, format_name(info->format)})
CREATE(CreateFramebuffer, VkFramebufferCreateInfo, VkFramebuffer, FRAMEBUFFER, struct views,
       list_views(info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT ? 0 : info->attachmentCount, info->pAttachments))
CREATE(CreateRenderPass, VkRenderPassCreateInfo, VkRenderPass, RENDER_PASS, struct pass, {has_views(info), info->subpassCount > 1})
CREATE(CreateRenderPass2, VkRenderPassCreateInfo2, VkRenderPass, RENDER_PASS, struct pass, {info->pSubpasses->viewMask, info->subpassCount > 1})
DESTROY(Image, IMAGE)
DESTROY(ImageView, IMAGE_VIEW)
DESTROY(Framebuffer, FRAMEBUFFER)
DESTROY(RenderPass, RENDER_PASS)
DESTROY(Buffer, BUFFER)
/* clang-format on */

/* What a description is made of. */
struct parts {
    VkExtent2D area;
    uint64_t count;
    struct {
        uint64_t name;
        const char *format;
    } each[VIEW_LIMIT];
};

static struct pass_traits write_description(const struct parts *parts)
{
    char text[1024] = "";
    for (uint32_t i = 0; i < parts->count; i++) {
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, "%s%s (%s)", i ? ", " : "",
                 parts->each[i].name ? backend->site_name((uint32_t)parts->each[i].name)
                                     : "unnamed",
                 parts->each[i].format);
    }
    struct pass_traits traits = {.targets = objects_site(SITE_LABEL, text, NULL)};
    if (parts->count && parts->each->name)
        snprintf(text, sizeof text, "pass to %s", backend->site_name((uint32_t)parts->each->name));
    else
        snprintf(text, sizeof text, "pass %ux%u", parts->area.width, parts->area.height);
    traits.site = objects_site(SITE_GPU, text, "(other passes)");
    return traits;
}

/* The words cost far more than the driver's own work for a pass, so they are remembered. */
static struct pass_traits describe(struct device *device, const struct views *views, VkRect2D area)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        struct parts parts;
        struct pass_traits traits;
    } known[REMEMBERED];
    struct parts parts = {.area = area.extent, .count = views->count};
    uint64_t hash = area.extent.width;
    for (uint32_t i = 0; i < views->count; i++) {
        const struct object *object =
            objects_find(device, VK_OBJECT_TYPE_IMAGE_VIEW, HANDLE(views->all[i]));
        const struct view *view = object ? object->data : NULL;
        uint16_t name = view ? objects_name(device, VK_OBJECT_TYPE_IMAGE, HANDLE(view->image)) : 0;
        parts.each[i].name = name || !object ? name : object->name;
        parts.each[i].format = view ? view->format : "";
        hash = (hash + parts.each[i].name + HANDLE(parts.each[i].format)) * 0x9e3779b1;
    }
    __typeof__(*known) *place = &known[(hash >> 24) % REMEMBERED];
    pthread_mutex_lock(&lock);
    if (!place->traits.site || memcmp(&place->parts, &parts, sizeof parts) != 0)
        *place = (__typeof__(*known)){parts, write_description(&parts)};
    struct pass_traits traits = place->traits;
    pthread_mutex_unlock(&lock);
    return traits;
}

struct pass_traits targets_of_pass(struct device *device, const VkRenderPassBeginInfo *info)
{
    const VkRenderPassAttachmentBeginInfo *given =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    struct views listed =
        list_views(given ? given->attachmentCount : 0, given ? given->pAttachments : NULL);
    const struct views *own =
        objects_data(device, VK_OBJECT_TYPE_FRAMEBUFFER, HANDLE(info->framebuffer));
    struct pass_traits traits =
        describe(device, own && own->count ? own : &listed, info->renderArea);
    const struct object *object =
        objects_find(device, VK_OBJECT_TYPE_RENDER_PASS, HANDLE(info->renderPass));
    const struct pass *pass = object ? object->data : NULL;
    traits.site = object && object->name ? object->name : traits.site;
    traits.multiview = !pass || pass->multiview;
    traits.several = !pass || pass->several;
    return traits;
}

struct pass_traits targets_of_rendering(struct device *device, const VkRenderingInfo *info)
{
    struct views views = {0};
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        add_view(&views, info->pColorAttachments[i].imageView);
    const VkRenderingAttachmentInfo *depth = info->pDepthAttachment;
    depth = depth && depth->imageView ? depth : info->pStencilAttachment;
    add_view(&views, depth ? depth->imageView : VK_NULL_HANDLE);
    struct pass_traits traits = describe(device, &views, info->renderArea);
    traits.closed = info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
    traits.multiview = info->viewMask;
    traits.resumes = info->flags & VK_RENDERING_RESUMING_BIT;
    traits.suspends = info->flags & VK_RENDERING_SUSPENDING_BIT;
    return traits;
}

bool targets_inherit_views(const struct device *device, const VkCommandBufferInheritanceInfo *info)
{
    const struct pass *pass =
        objects_data(device, VK_OBJECT_TYPE_RENDER_PASS, HANDLE(info->renderPass));
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return info->renderPass ? !pass || pass->multiview : !rendering || rendering->viewMask;
}

uint64_t targets_bytes(const struct device *device, VkImage image,
                       const VkImageSubresourceLayers *layers, VkExtent3D extent)
{
    const struct image *known = objects_data(device, VK_OBJECT_TYPE_IMAGE, HANDLE(image));
    if (!known)
        return 0;
    uint32_t count = layers->layerCount == VK_REMAINING_ARRAY_LAYERS
                         ? known->layers - layers->baseArrayLayer
                         : layers->layerCount;
    /* Between a 3D image and an array, the depth and the layers are the same slices. */
    extent.depth = extent.depth > count ? extent.depth : count;
    return format_bytes(known->format, layers->aspectMask, extent);
}
