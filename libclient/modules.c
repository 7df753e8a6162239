#include "libclient/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libclient/backend.h"
#include "libclient/mapping.h"

static int is_driver(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return strncmp(basename(object->dlpi_name), "libcuda.so", strlen("libcuda.so")) == 0;
}

/* Asked of the list first, because dlopen would search the disk. */
static bool cuda_initialised(void)
{
    void *driver =
        dl_iterate_phdr(is_driver, NULL) ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
    int (*count_devices)(int *) = driver ? dlsym(driver, "cuDeviceGetCount") : NULL;
    return count_devices && count_devices(&(int){0}) == 0;
}

static void *open_module(void)
{
    const struct card *card = &mapping.header->card;
    const char *shared = backend_shared_path();
    const char *folder = shared ? shared : card->libraries;
    size_t length =
        shared ? (size_t)(basename(shared) - shared) : strnlen(folder, sizeof card->libraries);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/" CUDA_MODULE, (int)length, folder);
    return dlopen(path, RTLD_NOW);
}

/* Whether another tool is injected into the driver. If so, `notice` says that. */
static bool find_rival(char notice[CARD_NOTICE_SIZE])
{
    const char *path = secure_getenv(CUDA_VARIABLE);
    return path && *path && !strstr(path, CUDA_MODULE) &&
           snprintf(notice, CARD_NOTICE_SIZE, "GPU tracing stepped aside for %s", path);
}

bool modules_load_cuda(void)
{
    if (!cuda_initialised())
        return false;
    const struct backend *backend = zt_backend(NULL);
    char notice[CARD_NOTICE_SIZE];
    if (!find_rival(notice)) {
        void *module = open_module();
        module_start *start = module ? dlsym(module, MODULE_START) : NULL;
        if (start) {
            start(backend);
            return true;
        }
        snprintf(notice, sizeof notice, "no GPU tracing: %s", dlerror());
    }
    backend->notice(notice);
    return true;
}

void modules_notice_rival(void)
{
    struct card *card = &mapping.header->card;
    if (card->job != card->id && find_rival(card->notice))
        card->active = true;
}
