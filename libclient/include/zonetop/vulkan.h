/*
 * zonetop: zones on a Vulkan command buffer, which time its work on the GPU. See zonetop(3).
 *
 * They may nest, and may end in a later command buffer of the same queue. Including this header
 * switches zonetop's Vulkan layer on as the program loads, by adding to XDG_CONFIG_DIRS.
 */
#ifndef ZONETOP_VULKAN_H
#define ZONETOP_VULKAN_H

#include "../zonetop.h"

#ifndef ZONETOP_DISABLE

/* A zone over the commands that are recorded from here to the end of the scope. */
#define ZT_VK_ZONE(command_buffer, name)                                                           \
    void *const ZT_UNIQUE_(__COUNTER__) __attribute__((cleanup(zt_vk_end_scope), unused)) =        \
        zt_vk_begin(command_buffer, name)

#define ZT_VK_BEGIN(command_buffer, name) ((void)zt_vk_begin(command_buffer, name))
#define ZT_VK_END(command_buffer) zt_vk_end(command_buffer)

/* The rest is not for programs to use. */
#ifdef __cplusplus
extern "C" {
#endif

ZT_API_ void *zt_vk_begin(void *command_buffer, const char *name);
ZT_API_ void zt_vk_end(void *command_buffer);
ZT_API_ void zt_vk_enable(void);

static inline void zt_vk_end_scope(void *const *command_buffer)
{
    zt_vk_end(*command_buffer);
}

__attribute__((constructor)) static void zt_vk_on_load(void)
{
    zt_vk_enable();
}

#ifdef __cplusplus
}
#endif

#else

#define ZT_VK_ZONE(command_buffer, name) (ZT_UNUSED_(command_buffer), ZT_UNUSED_(name))
#define ZT_VK_BEGIN(command_buffer, name) (ZT_UNUSED_(command_buffer), ZT_UNUSED_(name))
#define ZT_VK_END(command_buffer) ZT_UNUSED_(command_buffer)

#endif
#endif
