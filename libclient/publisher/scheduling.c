#include "libclient/publisher/scheduling.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "transport/clock.h"

#define TIME_SLICE (100 * MICROSECOND)

/* When every CPU has a busy thread, there is nowhere better to go. */
#define MOVE_INTERVAL MILLISECOND

/* A ring grows for as long as the publisher waits for a CPU. From Linux 6.12, a short time slice
 * lets it run sooner without being given more. */
void scheduling_begin(int64_t shortest)
{
    prctl(PR_SET_TIMERSLACK, shortest / 2);
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } scheduling; /* struct sched_attr, which glibc lacks before 2.41 */
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) == 0 &&
        scheduling.policy == SCHED_OTHER) {
        scheduling.runtime = TIME_SLICE;
        syscall(SYS_sched_setattr, 0, &scheduling, 0);
    }
}

/* The kernel tends to wake a task where it last ran, even beside an idle CPU, and the thread there
 * then pays for the publisher's work. */
void scheduling_avoid(int cpu, int64_t now)
{
    static int64_t moved;
    cpu_set_t allowed;
    if (cpu != sched_getcpu() || now - moved < MOVE_INTERVAL ||
        sched_getaffinity(0, sizeof allowed, &allowed))
        return;
    moved = now;
    cpu_set_t others = allowed;
    CPU_CLR(cpu, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}
