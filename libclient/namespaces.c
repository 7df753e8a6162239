/*
 * The kernel lets only a process with a single thread change its user or mount namespace. Where our
 * thread is the obstacle, it makes way, and viewers start a publisher process from then on.
 */
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zonetop.h>

#include "libclient/publisher/thread.h"

/* A joined thread takes a moment more to leave the kernel's books. */
#define RETRIES 50
#define RETRY_MICROSECONDS 200

static int call_alone(long call, int first, int second)
{
    int error = errno;
    long result = syscall(call, first, second);
    if (result == 0 || (errno != EINVAL && errno != EUSERS) || !thread_dismiss())
        return (int)result;
    for (int i = 0; i < RETRIES && (result = syscall(call, first, second)) &&
                    (errno == EINVAL || errno == EUSERS);
         i++)
        usleep(RETRY_MICROSECONDS);
    errno = result ? errno : error;
    return (int)result;
}

ZT_API_ __attribute__((weak)) int unshare(int flags)
{
    return call_alone(SYS_unshare, flags, 0);
}

ZT_API_ __attribute__((weak)) int setns(int file, int type)
{
    return call_alone(SYS_setns, file, type);
}
