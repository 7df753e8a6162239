/*
 * The module that CUDA_INJECTION64_PATH names. It leaves CUPTI alone until tracing is first wanted,
 * then follows the `gpu` setting and collects results on a thread of its own.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "gpu/cuda/activity.h"
#include "gpu/cuda/api.h"
#include "gpu/cuda/launches.h"
#include "libclient/backend.h"
#include "transport/bell.h"

#define COLLECT_INTERVAL (20 * MILLISECOND)

static enum {
    UNTOUCHED,
    ATTACHED,
    FAILED
} state;
static bool tracing;
static pthread_t collector;
static pid_t owner;
static _Atomic uint32_t stop;

static void follow_setting(void)
{
    bool wanted = zt_backend_gpu_mode() == GPU_FULL;
    if (wanted && state == UNTOUCHED)
        state = api_load() && launches_subscribe() && activity_register() ? ATTACHED : FAILED;
    if (state != ATTACHED || wanted == tracing)
        return;
    tracing = wanted;
    launches_enable(wanted);
    if (!activity_enable(wanted)) {
        launches_enable(false);
        state = FAILED;
    }
}

static void *collect(void *unused)
{
    pthread_setname_np(pthread_self(), "zonetop-cuda");
    while (state != FAILED && !bell_wait(&stop, COLLECT_INTERVAL)) {
        follow_setting();
        if (state == ATTACHED)
            activity_collect();
    }
    return unused;
}

static void finish(void)
{
    if (getpid() != owner)
        return; /* a forked child has neither the thread nor a usable CUDA */
    bell_ring(&stop);
    pthread_join(collector, NULL);
    if (state == ATTACHED)
        activity_collect_last();
}

/* Called by the driver during cuInit, where no CUDA call may be made. */
ZT_API_ int InitializeInjection(void);

int InitializeInjection(void)
{
    if (owner)
        return 1;
    owner = getpid();
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    follow_setting();
    if (pthread_create(&collector, NULL, collect, NULL) == 0)
        atexit(finish);
    else
        zt_backend_notice("GPU work is reported late: cannot start a thread to collect it");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return 1;
}
