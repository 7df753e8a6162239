/* Launches kernels through whichever libcuda the loader finds, and injects as the driver would. */
#include <dlfcn.h>

#include "scenario.h"

#define OWN_STREAM ((void *)2)

static void *driver;

typedef int driver_call(uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static int call(const char *name, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d)
{
    return ((driver_call *)dlsym(driver, name))(a, b, c, d);
}

#define CALL(name, a) call(#name, (uintptr_t)(a), 0, 0, 0)

static int (*launch_kernel)(const char *, int, int, int, int, int, int, int, void *, void *,
                            void *);

static void launch(const char *name, long count, int microseconds, void *stream)
{
    for (long i = 0; i < count; i++)
        launch_kernel(name, 1, 1, 1, 64, 1, 1, microseconds, stream, NULL, NULL);
}

static void *new_stream(void)
{
    void *stream = NULL;
    CALL(cuStreamCreate, &stream);
    return stream;
}

static void initialise(void)
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    launch_kernel = dlsym(driver, "cuLaunchKernel");
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *module = path ? dlopen(path, RTLD_NOW) : NULL;
    if (module)
        ((int (*)(void))dlsym(module, "InitializeInjection"))();
}

static void in_threads(void *(*work)(void *), long count)
{
    initialise();
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, work, &count);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

static void *launch_many(void *count)
{
    static _Atomic int callers;
    void *stream = callers++ % 2 ? new_stream() : NULL;
    ZT_ZONE("launching");
    for (long i = 0; i < *(long *)count; i++) {
        launch_kernel(i % 4 ? "_Z6commonv" : "rare", 1 + (int)i % 50, 1, 1, 64, 1, 1, 0, stream,
                      NULL, NULL);
        if (i % 500 == 499)
            usleep(1000);
    }
    CALL(cuCtxSynchronize, 0);
    return NULL;
}

static void threads(long count)
{
    in_threads(launch_many, count);
}

static void vanish(long count)
{
    threads(count);
    _exit(0);
}

static void obey(long unused)
{
    (void)unused;
    ZT_ZONE("serve");
    initialise();
    for (long count; (count = next_order()) >= 0;)
        launch_many(&count);
}

static void *serve_requests(void *count)
{
    for (long i = 0; i < *(long *)count; i++) {
        void *stream = new_stream();
        launch("request", 20, 0, stream);
        CALL(cuStreamDestroy_v2, stream);
        usleep(200);
    }
    return NULL;
}

static void requests(long count)
{
    in_threads(serve_requests, count);
}

/* Nothing waits for the work, on streams that zonetop cannot ask about. */
static void unasked(long milliseconds)
{
    initialise();
    launch("own", 20000, 0, OWN_STREAM);
    serve_requests(&(long){1});
    usleep((useconds_t)milliseconds * 1000);
}

static void hang(long milliseconds)
{
    initialise();
    launch("varied", 20000, 0, OWN_STREAM);
    launch("varied", 1, (int)milliseconds * 1000, OWN_STREAM);
    CALL(cuStreamSynchronize, OWN_STREAM);
}

static void *share_stream(void *count)
{
    launch("shared", *(long *)count, 1000, NULL);
    CALL(cuStreamSynchronize, NULL);
    return NULL;
}

static void share(long count)
{
    in_threads(share_stream, count);
}

static void end_context(void)
{
    void *context = NULL;
    CALL(cuCtxGetCurrent, &context);
    CALL(cuCtxSynchronize, 0);
    CALL(cuCtxDestroy_v2, context);
}

static void fault(long count)
{
    initialise();
    launch("good", count, 1, NULL);
    launch("bad", 1, 20000, NULL);
    launch("good", 100, 1, NULL);
    launch("unknown", 1, 1, NULL);
    end_context();
}

/* The second context has a function at the address of the first one's. */
static void renew(long bytes)
{
    initialise();
    char function[8] = "first";
    uint64_t handle = 0;
    call("cuMemAlloc_v2", (uintptr_t)&handle, (uintptr_t)bytes, 0, 0);
    launch(function, 10, 1, NULL);
    end_context();
    strcpy(function, "second");
    launch(function, 5, 1, NULL);
    CALL(cuCtxSynchronize, 0);

    const int on_device_0[8] = {[2] = 1};
    for (uintptr_t address = 1000; address < 1300; address += 100) {
        call("cuMemCreate", (uintptr_t)&handle, 100, (uintptr_t)on_device_0, 0);
        call("cuMemMap", address, 100, 0, handle);
        CALL(cuMemRelease, handle);
    }
    call("cuMemUnmap", 1000, 200, 0, 0);
}

static void steps(long unused)
{
    (void)unused;
    initialise();
    say("ready");
    for (;;) {
        launch("forward", 1, 2000, NULL);
        launch("backward", 1, 2000, NULL);
        launch("update", 1, 2000, NULL);
        CALL(cuCtxSynchronize, 0);
    }
}

SCENARIO_MAIN(SCENARIO(threads), SCENARIO(vanish), SCENARIO(obey), SCENARIO(requests),
              SCENARIO(unasked), SCENARIO(hang), SCENARIO(share), SCENARIO(fault), SCENARIO(renew),
              SCENARIO(steps))
