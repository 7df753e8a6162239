/* Launches kernels through whichever libcuda the loader finds, and injects as the driver would. */
#include <dlfcn.h>

#include "scenario.h"

static int (*launch)(const char *, int, int, int, int, int, int, int, long, void *, void *);
static int (*synchronise)(void);

static void initialise(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    launch = dlsym(driver, "cuLaunchKernel");
    synchronise = dlsym(driver, "cuCtxSynchronize");
    const char *module = getenv("CUDA_INJECTION64_PATH");
    if (module)
        ((int (*)(void))dlsym(dlopen(module, RTLD_NOW), "InitializeInjection"))();
}

static void *launch_many(void *count)
{
    static _Atomic long streams;
    long stream = 10 + streams++ % 2;
    ZT_ZONE("launching");
    for (long i = 0; i < *(long *)count; i++) {
        launch(i % 4 ? "_Z6commonv" : "rare", 1 + (int)i % 50, 1, 1, 64, 1, 1, 0, stream, NULL,
               NULL);
        if (i % 500 == 499)
            usleep(1000);
    }
    synchronise();
    return NULL;
}

static void threads(long count)
{
    initialise();
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, launch_many, &count);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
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

SCENARIO_MAIN(SCENARIO(threads), SCENARIO(vanish), SCENARIO(obey))
