/* Call stacks of known shape, in a program with no zones and no frame pointers. The number is
 * milliseconds of CPU time. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include "scenario.h"
#include "spin.h"

static OWN_FRAME void work(long turns)
{
    spin(turns);
}

static OWN_FRAME void three_quarters(void)
{
    work(75000);
}

static OWN_FRAME void one_quarter(void)
{
    work(25000);
}

static OWN_FRAME void split(long time)
{
    FOR_MILLISECONDS(time) {
        three_quarters();
        one_quarter();
    }
}

void area(long time) __asm__("_ZN5shape4areaEl");
OWN_FRAME void area(long time)
{
    split(time);
}

static OWN_FRAME void *crunch(void *time)
{
    pthread_setname_np(pthread_self(), "cruncher");
    split(*(long *)time);
    return NULL;
}

static OWN_FRAME void *doze(void *unused)
{
    pthread_setname_np(pthread_self(), "dozer");
    for (;;)
        usleep(20000);
    return unused;
}

static OWN_FRAME void threads(long time)
{
    pthread_t crunchers[3];
    pthread_create(crunchers, NULL, doze, NULL);
    for (int i = 0; i < 3; i++)
        pthread_create(&crunchers[i], NULL, crunch, &time);
    for (int i = 0; i < 3; i++)
        pthread_join(crunchers[i], NULL);
}

/* These calls are never restarted after a handler. */
static void waits(long time)
{
    int set = epoll_create1(0);
    long interrupted = 0;
    FOR_MILLISECONDS(time) {
        work(20000);
        interrupted += nanosleep(&(struct timespec){0, 20000}, NULL) != 0;
        interrupted += ppoll(NULL, 0, &(struct timespec){0, 20000}, NULL) != 0;
        interrupted += epoll_wait(set, &(struct epoll_event){0}, 1, 0) != 0;
    }
    printf("%ld\n", interrupted);
}

static void reads(long time)
{
    static char noise[1 << 20];
    int file = open("/dev/urandom", O_RDONLY);
    FOR_MILLISECONDS(time)
        if (read(file, noise, sizeof noise) < 0)
            abort();
    split(time);
}

static OWN_FRAME void descend(long levels, long time) /* NOLINT(misc-no-recursion) */
{
    volatile char ballast[1024];
    ballast[0] = 0;
    if (levels)
        descend(levels - 1 + ballast[0], time);
    else
        split(time);
}

static void deep(long time)
{
    descend(1000, time);
}

static void jit(long time)
{
#ifdef __x86_64__
    static const uint8_t code[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec, jnz, ret */
#else
    static const uint32_t code[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0}; /* subs, b.ne, ret */
#endif
    char *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);
    FOR_MILLISECONDS(time)
        ((void (*)(long))page)(1000000);
}

static OWN_FRAME void late(long time)
{
    split(time);
    ((void (*)(long))dlsym(dlopen("./late.so", RTLD_NOW), "late_work"))(time);
}

static volatile sig_atomic_t urgent;

static void count_urgent(int number)
{
    urgent += number == SIGURG;
}

static void own_handler(long time)
{
    signal(SIGURG, count_urgent);
    split(time);
    raise(SIGURG);
    printf("%d %d\n", urgent, signal(SIGURG, SIG_DFL) == count_urgent);
}

static OWN_FRAME void orders(long unused)
{
    (void)unused;
    ZT_THREAD("worker");
    for (long time; (time = next_order()) >= 0;)
        split(time);
}

static void endless(long unused)
{
    pthread_t thread;
    pthread_create(&thread, NULL, doze, &unused);
    split(600000);
}

SCENARIO_MAIN(SCENARIO(split), SCENARIO(area), SCENARIO(threads), SCENARIO(waits), SCENARIO(reads),
              SCENARIO(deep), SCENARIO(jit), SCENARIO(late), SCENARIO(own_handler),
              SCENARIO(orders), SCENARIO(endless))
