#include "gpu/cuda/rivals.h"

#include <dlfcn.h>

#include "gpu/cuda/api.h"
#include "gpu/cuda/redirect.h"

/* Whatever a tool calls first. None has more than four arguments, all passed in registers. */
#define FIRST_CALLS(X)                                                                             \
    X(cuptiSubscribe)                                                                              \
    X(cuptiSubscribe_v2)                                                                           \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityRegisterTimestampCallback)                                                      \
    X(cuptiActivitySetAttribute)                                                                   \
    X(cuptiPCSamplingEnable)                                                                       \
    X(cuptiProfilerInitialize)                                                                     \
    X(cuptiFinalize)

typedef CUptiResult any_call(void *a, void *b, void *c, void *d);

static void (*on_arrival)(void);

#define DEFINE(name)                                                                               \
    static any_call *real_##name;                                                                  \
    static CUptiResult before_##name(void *a, void *b, void *c, void *d)                           \
    {                                                                                              \
        on_arrival();                                                                              \
        return real_##name(a, b, c, d);                                                            \
    }
FIRST_CALLS(DEFINE)

#define WATCH(name)                                                                                \
    if ((real_##name = dlsym(api.cupti, #name)))                                                   \
        imported |= redirect(#name, (void *)real_##name, (void *)before_##name);

bool rivals_watch(void (*make_way)(void))
{
    static bool imported;
    if (!on_arrival) {
        on_arrival = make_way;
        FIRST_CALLS(WATCH)
        dlerror();
    }
    return imported;
}
