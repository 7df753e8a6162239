/* The two ways into the module: the driver loads it as it initialises, because
 * CUDA_INJECTION64_PATH names it, or the client does when a viewer attaches to a program that was
 * started on its own. */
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
        module_notice("no GPU tracing: out of memory");
        return;
    }
    const char *blocking = getenv(BLOCKING_VARIABLE);
    rules.blocking = blocking && strtol(blocking, NULL, 10);
    rules.late = late;
    rules.unseen_capture = late ? clock_now() : 0;
    bool hooked = entry_hook_all(api.driver);
    if (!hooked)
        module_notice(
            "no light GPU tracing: this driver's entry points cannot be wrapped; gpu=full "
            "still works");
    collector_start(hooked);
}

ZT_API_ module_start zonetop_module_start;

void zonetop_module_start(const struct backend *client)
{
    start(client, true);
}

ZT_API_ int InitializeInjection(void);

int InitializeInjection(void)
{
    start(module_find_client(), false);
    return 1;
}
