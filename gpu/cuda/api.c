#include "gpu/cuda/api.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "libclient/backend.h"

/* CUDA 12.0 to the last of 13, in all of which the fields that we read keep their places. */
#define OLDEST_CUPTI 18
#define NEWEST_CUPTI 139999

#define DEVICE_LIMIT 256
#define COUNT(array) (sizeof(array) / sizeof *(array))

struct cuda_api api;

static void *open_cupti(void)
{
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12"};
    static const char *const folders[] = {"lib64", "extras/CUPTI/lib64"};
    const char *home = secure_getenv("CUDA_HOME");
    void *handle = NULL;
    for (size_t i = 0; !handle && i < COUNT(names); i++)
        handle = dlopen(names[i], RTLD_NOW | RTLD_NOLOAD);
    for (size_t i = 0; !handle && i < COUNT(names); i++) {
        handle = dlopen(names[i], RTLD_NOW);
        for (size_t j = 0; !handle && j < COUNT(folders); j++) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%s/%s/%s", home ? home : "/usr/local/cuda", folders[j],
                     names[i]);
            handle = dlopen(path, RTLD_NOW);
        }
    }
    return handle;
}

static bool give_up(const char *subject, const char *cause)
{
    char text[256];
    snprintf(text, sizeof text, "no GPU tracing: %s: %s", subject, cause);
    zt_backend_notice(text);
    return false;
}

#define LOAD(name)                                                                                 \
    if (!(api.name = (__typeof__(name) *)dlsym(handle, #name)))                                    \
        return give_up(#name, "it is missing");

bool api_load(void)
{
    void *handle = open_cupti();
    if (!handle)
        return give_up("libcupti 12 or 13", "not found; set CUDA_HOME or LD_LIBRARY_PATH");
    CUPTI_FUNCTIONS(LOAD)
    if (!(handle = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD)))
        return give_up("libcuda.so.1", "it is not loaded");
    DRIVER_FUNCTIONS(LOAD)

    uint32_t version = 0;
    api.cuptiGetVersion(&version);
    char subject[40];
    snprintf(subject, sizeof subject, "CUPTI version %u", version);
    return (version >= OLDEST_CUPTI && version <= NEWEST_CUPTI) ||
           give_up(subject, "not from CUDA 12 or 13");
}

bool api_check(CUptiResult result, const char *action)
{
    if (result == CUPTI_SUCCESS)
        return true;
    const char *cause = "unknown error";
    api.cuptiGetResultString(result, &cause);
    return give_up(action, cause);
}

uint32_t api_device_site(uint32_t device)
{
    static _Atomic uint32_t sites[DEVICE_LIMIT];
    if (device >= DEVICE_LIMIT)
        return SITE_OTHER;
    if (!sites[device]) {
        char name[128] = "GPU";
        api.cuDeviceGetName(name, sizeof name, (CUdevice)device);
        sites[device] = zt_backend_site(SITE_DEVICE, name, device);
    }
    return sites[device];
}
