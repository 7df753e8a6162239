/*
 * What the layer knows of each of the program's objects, by owner, type and handle. Finding one
 * takes no lock: Vulkan forbids using an object while another thread destroys it.
 */
#ifndef GPU_VULKAN_OBJECTS_H
#define GPU_VULKAN_OBJECTS_H

#include "gpu/vulkan/layer.h"

#define OBJECT_BITS 15

/* Never freed. One whose handle is 0 is reused within its bucket. */
struct object {
    struct object *next;
    _Atomic uint64_t handle;
    const void *_Atomic owner; /* its device; NULL if the handle is a pointer, and so unique */
    _Atomic VkObjectType type;
    _Atomic uint16_t name; /* a site, or 0 */
    void *data;
};

extern HIDDEN struct object *_Atomic object_buckets[1U << OBJECT_BITS];

#define HANDLE(handle) ((uint64_t)(uintptr_t)(handle))

/* What an instance shares with its physical devices, and a device with its queues and buffers. */
static inline uint64_t dispatch_key(const void *handle)
{
    return HANDLE(*(void *const *)handle);
}

static inline struct object *_Atomic *objects_bucket(uint64_t handle)
{
    return &object_buckets[handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - OBJECT_BITS)];
}

/* NULL if it is not known. */
static inline struct object *objects_find(const void *owner, VkObjectType type, uint64_t handle)
{
    struct object *object = handle ? *objects_bucket(handle) : NULL;
    while (object && (object->handle != handle || RELAXED(object->type) != type ||
                      RELAXED(object->owner) != owner))
        object = object->next;
    return object;
}

static inline void *objects_data(const void *owner, VkObjectType type, uint64_t handle)
{
    const struct object *object = objects_find(owner, type, handle);
    return object ? object->data : NULL;
}

static inline uint16_t objects_name(const void *owner, VkObjectType type, uint64_t handle)
{
    const struct object *object = objects_find(owner, type, handle);
    return object ? RELAXED(object->name) : 0;
}

/* Replaces any of that handle. NULL if there is no memory. */
struct object *objects_add(const void *owner, VkObjectType type, uint64_t handle, void *data);

/* The same with a copy of the data, which it returns. */
void *objects_add_copy(const void *owner, VkObjectType type, uint64_t handle, const void *data,
                       size_t size);

/* Returns its data. */
void *objects_remove(const void *owner, VkObjectType type, uint64_t handle);

/* While this is held, no object is removed. */
extern HIDDEN pthread_mutex_t objects_lock;

/* A site for a text of the program's. Once those would crowd out its zones, a new one gets the
 * site of `stand_in`, or 0. */
uint16_t objects_site(enum site_kind kind, const char *text, const char *stand_in);

#endif
