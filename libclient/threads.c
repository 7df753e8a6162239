/* Where a job's threads keep their own sampling timers, each new one has to start its own. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libclient/mapping.h"
#include "libclient/sampling.h"

struct start {
    void *(*run)(void *);
    void *argument;
};

static pthread_key_t timer_key;
static bool has_key;

/* In a forked child, the id is no longer this thread's. */
static void stop_timer(void *value)
{
    uint64_t both = (uintptr_t)value;
    if (both >> 32 == (uint64_t)getpid())
        sampling_stop_timer((int)(uint32_t)both);
}

static void make_key(void)
{
    has_key = pthread_key_create(&timer_key, stop_timer) == 0;
}

static void *run_timed(void *data)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct start start = *(struct start *)data;
    free(data);
    pthread_once(&once, make_key);
    int timer = has_key ? sampling_start_timer((pid_t)syscall(SYS_gettid)) : -1;
    if (timer >= 0) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        pthread_setspecific(timer_key, (void *)((uintptr_t)getpid() << 32 | (uint32_t)timer));
    errno = 0;
    return start.run(start.argument);
}

ZT_API_ int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*run)(void *), void *argument)
{
    static __typeof__(pthread_create) *next;
    if (!ZT_LOAD_(next))
        ZT_STORE_(next, (__typeof__(next))dlsym(RTLD_NEXT, "pthread_create"));
    const struct header *header = mapping.header;
    struct start *start =
        header && header->sampling.timers && header->sampling.trays ? malloc(sizeof *start) : NULL;
    if (!start)
        return ZT_LOAD_(next)(thread, attributes, run, argument);
    *start = (struct start){run, argument};
    int error = ZT_LOAD_(next)(thread, attributes, run_timed, start);
    if (error)
        free(start);
    return error;
}
