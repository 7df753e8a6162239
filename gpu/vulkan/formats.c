#include "gpu/vulkan/formats.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    int format;
    const char *name;
} formats[] = {
#include "format_names.h"
};

const char *format_name(VkFormat format)
{
    if ((size_t)format < COUNT(formats) && formats[format].format == (int)format)
        return formats[format].name;
    for (size_t i = 0; i < COUNT(formats); i++)
        if (formats[i].format == (int)format)
            return formats[i].name;
    return "";
}

static bool begins(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

/* The bits of its channels, as in "R8G8B8A8". */
static uint64_t texel_bytes(const char *name, VkImageAspectFlags aspects)
{
    if (aspects & (VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT))
        return (aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? begins(name, "D16") ? 2 : 4 : 0) +
               !!(aspects & VK_IMAGE_ASPECT_STENCIL_BIT);
    uint64_t bits = 0;
    for (char *end; *name && *name != '_'; name = end)
        bits += strtoul(name + 1, &end, 10);
    return bits / 8;
}

uint64_t format_bytes(const char *name, VkImageAspectFlags aspects, VkExtent3D extent)
{
    if (strstr(name, "PLANE") || strstr(name, "_422") || begins(name, "PVRTC"))
        return 0;
    if (!strstr(name, "_BLOCK"))
        return texel_bytes(name, aspects) * extent.width * extent.height * extent.depth;
    uint64_t width = 4;
    uint64_t height = 4;
    if (begins(name, "ASTC_")) {
        char *end;
        width = strtoul(name + strlen("ASTC_"), &end, 10);
        height = strtoul(end + 1, NULL, 10);
    }
    bool small = begins(name, "BC1") || begins(name, "BC4") || begins(name, "EAC_R11_") ||
                 (begins(name, "ETC2") && !strstr(name, "A8"));
    return (extent.width + width - 1) / width * ((extent.height + height - 1) / height) *
           extent.depth * (small ? 8 : 16);
}
