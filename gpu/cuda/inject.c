/* The two ways into the module: the driver loads it as it initialises, because
 * CUDA_INJECTION64_PATH names it, or the client does when a viewer attaches to a program that was
 * started on its own. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/calls.h"
#include "gpu/cuda/collector.h"
#include "gpu/cuda/entry.h"

static void start(const struct backend *client, bool late)
{
    static _Atomic bool started;
    if (!client || atomic_exchange(&started, true) || strcmp(client->version, VERSION) != 0)
        return;
    backend = client;
    if (!api_load_driver())
        return;
    if (!journal_init() || !caller_init()) {
        api_notice("no GPU tracing: out of memory");
        return;
    }
    const char *blocking = getenv(BLOCKING_VARIABLE);
    rules.blocking = blocking && strtol(blocking, NULL, 10);
    rules.late = late;
    rules.unseen_capture = late ? clock_now() : 0;
    bool hooked = entry_hook_all(api.driver);
    if (!hooked)
        api_notice("no light GPU tracing: this driver's entry points cannot be wrapped; gpu=full "
                   "still works");
    collector_start(hooked);
}

ZT_API_ module_start zonetop_module_start;

void zonetop_module_start(const struct backend *client)
{
    start(client, true);
}

ZT_API_ int InitializeInjection(void);

/* The client is the one already loaded, or else the one beside this module. */
int InitializeInjection(void)
{
    Dl_info self;
    char path[PATH_MAX];
    void *library = dlopen(SONAME, RTLD_NOW | RTLD_NOLOAD);
    if (!library && dladdr(&api, &self)) {
        snprintf(path, sizeof path, "%.*s../" SONAME,
                 (int)(basename(self.dli_fname) - self.dli_fname), self.dli_fname);
        library = dlopen(path, RTLD_NOW);
    }
    __typeof__(zt_backend) *ask = library ? dlsym(library, "zt_backend") : NULL;
    start(ask ? ask(NULL) : NULL, false);
    return 1;
}
