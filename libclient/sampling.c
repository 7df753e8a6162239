#include "libclient/sampling.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "libclient/mapping.h"
#include "libclient/process.h"
#include "transport/clock.h"

#define SPARE_TRAYS 24

/* With no samples wanted, a timer still asks this often whether that has changed. */
#define IDLE_PERIOD (40 * MILLISECOND)
#define FIRST_PERIOD MILLISECOND

static struct python python;
static void *(*python_thread)(void);

/* Once the handler is ours, the action that the program believes in. A change goes to the other. */
static struct sigaction programs[2];
static struct sigaction *_Atomic programs_action;

/* A thread's descriptor holds its tid, which is how Python's threads are told apart from outside.
 */
static uint32_t find_tid_offset(void)
{
    const int32_t *words = (const int32_t *)pthread_self(); /* NOLINT(performance-no-int-to-ptr) */
    int32_t tid = (int32_t)syscall(SYS_gettid);
    for (uint32_t i = 0; i < 256; i++)
        if (words[i] == tid)
            return i * sizeof *words;
    return 0;
}

static void find_python(void)
{
    const char *(*version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    if (version && strncmp(version(), "3.", 2) == 0) {
        bool free_threaded = dlsym(RTLD_DEFAULT, "_Py_DecRefShared");
        python =
            (struct python){.minor = free_threaded ? 1 : (uint32_t)strtoul(version() + 2, NULL, 10),
                            .tid_offset = find_tid_offset(),
                            .runtime = (uintptr_t)dlsym(RTLD_DEFAULT, "_PyRuntime"),
                            .code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type"),
                            .function = (uintptr_t)version};
        python_thread =
            python_layout(&python) ? dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState") : NULL;
    }
    dlerror();
}

static struct registers read_registers(const ucontext_t *context)
{
#if defined(__x86_64__)
    const greg_t *all = context->uc_mcontext.gregs;
    return (struct registers){(uint64_t)all[REG_RIP], (uint64_t)all[REG_RSP],
                              (uint64_t)all[REG_RBP], 0};
#elif defined(__aarch64__)
    const mcontext_t *all = &context->uc_mcontext;
    return (struct registers){all->pc, all->sp, all->regs[29], all->regs[30]};
#else
    (void)context;
    return (struct registers){0};
#endif
}

static void fill(struct snapshot *snapshot, size_t stack)
{
    pid_t pid = mapping.header->card.pid;
    snapshot_add_python(snapshot, pid, &python, python_thread ? (uintptr_t)python_thread() : 0);
    if (stack)
        snapshot_add_stack(snapshot, pid, stack);
}

void sampling_snapshot_here(struct snapshot *snapshot, size_t stack)
{
    struct registers *here = &snapshot->registers;
    *here = (struct registers){0};
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
                     : "=a"(here->pc), "=c"(here->sp), "=d"(here->fp));
#elif defined(__aarch64__)
    __asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ."
                     : "=&r"(here->pc), "=&r"(here->sp), "=&r"(here->fp));
#endif
    fill(snapshot, stack);
    __asm__ volatile("" ::: "memory"); /* no tail call: this frame has to be in the copy */
}

static void set_timer(int timer, int64_t first, int64_t period)
{
    struct itimerspec times = {clock_timespec(period), clock_timespec(first)};
    syscall(SYS_timer_settime, timer, 0, &times, NULL);
}

/* Returns the period that has just ended, or 0 if that was not one of sampling. */
static int64_t follow_period(int timer, int64_t wanted)
{
    struct itimerspec times = {0};
    syscall(SYS_timer_gettime, timer, &times);
    int64_t period = times.it_interval.tv_sec * SECOND + times.it_interval.tv_nsec;
    int64_t next = wanted ? wanted : IDLE_PERIOD;
    if (period != next)
        set_timer(timer, next, next);
    return period == IDLE_PERIOD ? 0 : period;
}

static struct tray *claim_tray(const struct sampling *sampling)
{
    for (uint32_t i = 0; i < sampling->tray_count; i++) {
        struct tray *tray = (struct tray *)(sampling->trays + (size_t)i * sampling->tray_size);
        if (tray->state == TRAY_EMPTY &&
            atomic_compare_exchange_strong(&tray->state, &(uint32_t){TRAY_EMPTY}, TRAY_FILLING))
            return tray;
    }
    return NULL;
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    struct sigaction *action = programs_action;
    struct sigaction called = action ? *action : (struct sigaction){.sa_handler = SIG_DFL};
    if (called.sa_handler == SIG_DFL || called.sa_handler == SIG_IGN)
        return;
    if (called.sa_flags & SA_RESETHAND)
        action->sa_handler = SIG_DFL;
    sigset_t mask = ((const ucontext_t *)context)->uc_sigmask;
    if (!(called.sa_flags & SA_NODEFER))
        sigaddset(&mask, number);
    sigorset(&mask, &mask, &called.sa_mask);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (called.sa_flags & SA_SIGINFO)
        called.sa_sigaction(number, info, context);
    else
        called.sa_handler(number);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    struct sampling *sampling = mapping.header ? &mapping.header->sampling : NULL;
    bool timed = info->si_code == SI_TIMER && info->si_value.sival_ptr == &python;
    if (!timed && info->si_code != POLL_IN) {
        pass_on(number, info, context);
        return;
    }
    if (!sampling || !sampling->trays)
        return;
    int error = errno;
    int64_t began = clock_now();
    int64_t wanted = mapping.header->card.watched ? sampling->period : 0;
    int64_t period = timed ? follow_period(info->si_timerid, wanted) : 0;
    uint32_t periods = timed ? 1 + (uint32_t)info->si_overrun : 0;
    bool due = timed ? period && wanted : python_thread && python_thread();
    struct tray *tray = due ? claim_tray(sampling) : NULL;
    if (tray) {
        tray->tid = (uint32_t)syscall(SYS_gettid);
        tray->time = began;
        tray->periods = periods;
        tray->period = period;
        tray->snapshot.registers = read_registers(context);
        fill(&tray->snapshot, timed ? sampling->tray_size - sizeof *tray - SNAPSHOT_SIZE(0) : 0);
        /* Pairs with the publisher's load. */
        atomic_store_explicit(&tray->state, TRAY_FULL, memory_order_release);
        sampling->spent += (uint64_t)(clock_now() - began);
    } else if (due) {
        sampling->missed += periods;
    }
    errno = error;
}

static struct sigaction own_action(const struct sigaction *program)
{
    bool handled = program->sa_handler != SIG_DFL && program->sa_handler != SIG_IGN;
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK |
                                           (handled ? program->sa_flags & SA_RESTART : SA_RESTART)};
    sigfillset(&action.sa_mask);
    return action;
}

int sampling_share_signal(__typeof__(sigaction) *set, const struct sigaction *wanted,
                          struct sigaction *before)
{
    struct sigaction *current = programs_action;
    if (!current || (wanted && wanted->sa_sigaction == on_signal))
        return set(SAMPLE_SIGNAL, wanted, before);
    if (wanted) {
        struct sigaction *other = &programs[current == programs];
        *other = *wanted;
        programs_action = other;
        struct sigaction action = own_action(other);
        set(SAMPLE_SIGNAL, &action, NULL);
    }
    if (before)
        *before = *current;
    return 0;
}

/* A handler that came first is left alone, as it may be another sampler's. Timers all expire on
 * the kernel's tick, so each CPU may want a tray at once. */
static bool listen_locked(bool all_threads)
{
    struct sampling *sampling = &mapping.header->sampling;
    if (!programs_action &&
        (sigaction(SAMPLE_SIGNAL, NULL, programs) || programs->sa_handler != SIG_DFL))
        return false;
    if (!sampling->trays) {
        cpu_set_t cpus;
        int count =
            SPARE_TRAYS +
            (all_threads && !sched_getaffinity(0, sizeof cpus, &cpus) ? CPU_COUNT(&cpus) : 0);
        sampling->tray_count = count < TRAY_LIMIT ? (uint32_t)count : TRAY_LIMIT;
        sampling->tray_size = (uint32_t)(sizeof(struct tray) + SNAPSHOT_SIZE(SNAPSHOT_STACK_LIMIT));
        sampling->trays =
            mapping_allocate_spare((size_t)sampling->tray_count * sampling->tray_size);
    }
    struct sigaction action = own_action(programs);
    if (sampling->trays && !programs_action && sigaction(SAMPLE_SIGNAL, &action, NULL) == 0)
        programs_action = programs;
    return sampling->trays && programs_action;
}

bool sampling_listen(bool all_threads)
{
    struct process_guard guard;
    if (!process_lock(&guard))
        return false;
    bool listening = listen_locked(all_threads);
    process_unlock(&guard);
    return listening;
}

int sampling_start_timer(pid_t tid)
{
    clockid_t clock = (clockid_t)(~(uint32_t)tid << 3 | 6); /* as pthread_getcpuclockid() */
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = &python,
                             ._sigev_un._tid = tid};
    int timer;
    if (syscall(SYS_timer_create, clock, &event, &timer))
        return -1;
    set_timer(timer, FIRST_PERIOD, IDLE_PERIOD);
    return timer;
}

void sampling_stop_timer(int timer)
{
    syscall(SYS_timer_delete, timer);
}

/* A job's publisher is another process. It can start no timer here, and where Yama is on, can read
 * no memory unless it is named. */
void sampling_join(void)
{
    static bool looked;
    struct header *header = mapping.header;
    if (!looked)
        find_python();
    looked = true;
    header->sampling.python = python;
    if (header->card.job == header->card.id)
        return;
    const char *reader = secure_getenv(READER_VARIABLE);
    if (reader)
        prctl(PR_SET_PTRACER, strtoul(reader, NULL, 10), 0, 0, 0);
    header->sampling.timers = secure_getenv(TIMERS_VARIABLE) != NULL;
    header->sampling.main_timer = (header->sampling.timers || python_thread) &&
                                  listen_locked(header->sampling.timers) &&
                                  sampling_start_timer(header->card.pid) >= 0;
}
