/* The client's half of <zonetop/vulkan.h>. The layer does the work. */
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>

#include "libclient/backend.h"
#include "transport/layer.h"

/* As in that header, which would switch the layer on in every program if it were included. */
ZT_API_ void *zt_vk_begin(void *command_buffer, const char *name);
ZT_API_ void zt_vk_end(void *command_buffer);
ZT_API_ void zt_vk_enable(void);

static void tell_layer(void *command_buffer, const char *name)
{
    vulkan_zone *zone = *zt_backend(NULL)->vulkan_zone;
    int error = errno;
    if (zone)
        zone(command_buffer, name);
    errno = error;
}

void *zt_vk_begin(void *command_buffer, const char *name)
{
    tell_layer(command_buffer, name ? name : "(null)");
    return command_buffer;
}

void zt_vk_end(void *command_buffer)
{
    tell_layer(command_buffer, NULL);
}

/* A static copy does not know where the layer is. */
void zt_vk_enable(void)
{
    static _Atomic bool done;
    int error = errno;
    const char *shared = atomic_exchange(&done, true) ? NULL : backend_shared_path();
    char *path = shared ? realpath(shared, NULL) : NULL;
    char *layers = path ? layer_search_path(dirname(path)) : NULL;
    if (layers)
        setenv(LAYER_VARIABLE, layers, true);
    free(layers);
    free(path);
    errno = error;
}
