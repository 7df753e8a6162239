#include "gpu/nvml/library.h"

#include <dlfcn.h>

#define NOT_SUPPORTED 3

struct nvml nvml;

static int missing(void)
{
    return NOT_SUPPORTED;
}

static void *find(void *library, const char *name)
{
    void *function = dlsym(library, name);
    return function ? function : (void *)missing;
}

bool nvml_load(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library)
        return false;
#define X(name, parameters) nvml.name = find(library, "nvml" #name);
    NVML_FUNCTIONS(X)
#undef X
    return nvml.Init_v2() == 0;
}
