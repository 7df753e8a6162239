#include "gpu/vulkan/objects.h"

#include <stdlib.h>
#include <string.h>

struct object *_Atomic object_buckets[1U << OBJECT_BITS];
pthread_mutex_t objects_lock = PTHREAD_MUTEX_INITIALIZER;

struct object *objects_add(const void *owner, VkObjectType type, uint64_t handle, void *data)
{
    pthread_mutex_lock(&objects_lock);
    struct object *_Atomic *bucket = objects_bucket(handle);
    struct object *object = objects_find(owner, type, handle);
    for (struct object *each = *bucket; each && !object; each = each->next)
        object = each->handle ? NULL : each;
    if (!object && (object = calloc(1, sizeof *object))) {
        object->next = *bucket;
        *bucket = object;
    }
    if (object) {
        SET_RELAXED(object->owner, owner);
        SET_RELAXED(object->type, type);
        SET_RELAXED(object->name, 0);
        object->data = data;
        object->handle = handle;
    }
    pthread_mutex_unlock(&objects_lock);
    return object;
}

void *objects_add_copy(const void *owner, VkObjectType type, uint64_t handle, const void *data,
                       size_t size)
{
    void *copy = malloc(size);
    if (copy && objects_add(owner, type, handle, memcpy(copy, data, size)))
        return copy;
    free(copy);
    return NULL;
}

void *objects_remove(const void *owner, VkObjectType type, uint64_t handle)
{
    struct object *object = objects_find(owner, type, handle);
    if (!object)
        return NULL;
    pthread_mutex_lock(&objects_lock);
    void *data = object->data;
    object->handle = 0;
    pthread_mutex_unlock(&objects_lock);
    return data;
}

uint16_t objects_site(enum site_kind kind, const char *text, const char *stand_in)
{
    static _Atomic bool crowded;
    uint32_t site = (RELAXED(crowded) ? backend->known_site : backend->site)(kind, text, "", 0);
    if (site > SITE_LIMIT / 3 * 2 && !RELAXED(crowded) && !atomic_exchange(&crowded, true))
        module_notice(
            "too many names: new Vulkan labels and objects are not told apart from now on");
    return (uint16_t)(site || !stand_in ? site : backend->site(kind, stand_in, "", 0));
}
