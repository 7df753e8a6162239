/* What sampling by signals needs of a program's calls. Where a job's threads keep their own timers,
 * each new one has to start its own. And the program's own action for the signal is kept aside. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libclient/mapping.h"
#include "libclient/sampling.h"

#define WRAPPED(X)                                                                                 \
    X(pthread_create)                                                                              \
    X(sigaction)                                                                                   \
    X(signal)
#include "libclient/wrappers/next.h"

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
    const struct header *header = mapping.header;
    struct start *start =
        header && header->sampling.timers && header->sampling.trays ? malloc(sizeof *start) : NULL;
    if (!start)
        return NEXT(pthread_create)(thread, attributes, run, argument);
    *start = (struct start){run, argument};
    int error = NEXT(pthread_create)(thread, attributes, run_timed, start);
    if (error)
        free(start);
    return error;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ZT_API_ int sigaction(int number, const struct sigaction *wanted, struct sigaction *before)
{
    return number == SAMPLE_SIGNAL ? sampling_share_signal(NEXT(sigaction), wanted, before)
                                   : NEXT(sigaction)(number, wanted, before);
}

ZT_API_ sighandler_t signal(int number, sighandler_t handler)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    if (number != SAMPLE_SIGNAL || handler == SIG_ERR)
        return NEXT(signal)(number, handler);
    return sampling_share_signal(NEXT(sigaction), &action, &action) ? SIG_ERR : action.sa_handler;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
