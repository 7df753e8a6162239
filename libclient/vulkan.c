/* The client's half of <zonetop/vulkan.h>. The layer does the work. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "libclient/backend.h"
#include "transport/layer.h"

/* As in that header, which would switch the layer on in every program if it were included. */
ZT_API_ void *zt_vk_begin(void *command_buffer, const char *name, const char *file, uint32_t line);
ZT_API_ void zt_vk_end(void *command_buffer);
ZT_API_ void zt_vk_enable(void);

static void tell_layer(void *command_buffer, const char *name, const char *file, uint32_t line)
{
    vulkan_zone *zone = *zt_backend(NULL)->vulkan_zone;
    int error = errno;
    if (zone)
        zone(command_buffer, name, file, line);
    errno = error;
}

void *zt_vk_begin(void *command_buffer, const char *name, const char *file, uint32_t line)
{
    tell_layer(command_buffer, name ? name : "(null)", file, line);
    return command_buffer;
}

void zt_vk_end(void *command_buffer)
{
    tell_layer(command_buffer, NULL, NULL, 0);
}

static void set_variable(void *unused, const char *name, const char *value)
{
    (void)unused;
    setenv(name, value, true);
}

/* A static copy does not know where the layer is. */
void zt_vk_enable(void)
{
    static _Atomic bool done;
    Dl_info self;
    int error = errno;
    char *path = !atomic_exchange(&done, true) && dladdr(&done, &self) &&
                         strcmp(basename(self.dli_fname), SONAME) == 0
                     ? realpath(self.dli_fname, NULL)
                     : NULL;
    if (path) {
        *strrchr(path, '/') = '\0';
        layer_enable(path, set_variable, NULL);
    }
    free(path);
    errno = error;
}
