#include "gpu/cuda/api.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OLDEST_DRIVER 12000

/* CUDA 12.0 to the last of 13, in all of which the fields that we read keep their places. */
#define OLDEST_CUPTI 18
#define NEWEST_CUPTI 139999

struct cuda_api api;

bool api_check(CUptiResult result, const char *action)
{
    if (result == CUPTI_SUCCESS)
        return true;
    const char *cause = "unknown error";
    api.cuptiGetResultString(result, &cause);
    module_notice("%s: %s", action, cause);
    return false;
}

/* By the name as written here, whatever newer version the headers would put in its place. */
#define LOAD(name)                                                                                 \
    if (!(api.name = (__typeof__(name) *)dlsym(library, #name)))                                   \
        missing = #name;

bool api_load_driver(void)
{
    void *library = api.driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    __typeof__(cuDriverGetVersion) *get_version =
        library ? dlsym(library, "cuDriverGetVersion") : NULL;
    int version = 0;
    if (!get_version || get_version(&version) || version < OLDEST_DRIVER) {
        module_notice("no GPU tracing: the driver is for CUDA %d.%d, and 12 or later is needed",
                      version / 1000, version % 1000 / 10);
        return false;
    }
    const char *missing;
    NAMING_FUNCTIONS(LOAD)
    missing = NULL;
    DRIVER_FUNCTIONS(LOAD)
    if (missing)
        module_notice("no GPU tracing: the driver lacks %s", missing);
    return !missing;
}

static int find_cupti(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    const char *name = basename(object->dlpi_name);
    /* Some Python packages add a hash to the name. */
    bool found = strncmp(name, "libcupti.so", 11) == 0 || strncmp(name, "libcupti-", 9) == 0;
    if (found && path)
        snprintf(path, PATH_MAX, "%s", object->dlpi_name);
    return found;
}

bool api_cupti_present(void)
{
    return dl_iterate_phdr(find_cupti, NULL);
}

static void *open_cupti(void)
{
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12"};
    static const char *const folders[] = {"lib64", "extras/CUPTI/lib64"};
    char path[PATH_MAX];
    if (dl_iterate_phdr(find_cupti, path))
        return dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    const char *home = secure_getenv("CUDA_HOME");
    void *handle = NULL;
    for (size_t i = 0; !handle && i < COUNT(names); i++) {
        handle = dlopen(names[i], RTLD_NOW);
        for (size_t j = 0; !handle && j < COUNT(folders); j++) {
            snprintf(path, sizeof path, "%s/%s/%s", home ? home : "/usr/local/cuda", folders[j],
                     names[i]);
            handle = dlopen(path, RTLD_NOW);
        }
    }
    return handle;
}

bool api_load_cupti(void)
{
    void *library = api.cupti ? NULL : open_cupti();
    if (!library) {
        if (!api.cupti)
            module_notice("no full GPU tracing: libcupti 12 or 13 was not found; set CUDA_HOME or "
                          "LD_LIBRARY_PATH");
        return api.cupti;
    }
    __typeof__(cuptiGetVersion) *get_version = dlsym(library, "cuptiGetVersion");
    uint32_t version = 0;
    if (!get_version || get_version(&version) || version < OLDEST_CUPTI || version > NEWEST_CUPTI) {
        module_notice(
            "no full GPU tracing: the program's CUPTI, version %u, is not from CUDA 12 or 13",
            version);
        return false;
    }
    const char *missing = NULL;
    CUPTI_FUNCTIONS(LOAD)
    if (missing)
        module_notice("no full GPU tracing: CUPTI lacks %s", missing);
    return (api.cupti = missing ? NULL : library);
}
