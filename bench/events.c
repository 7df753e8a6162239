/*
 * The cost of everything but zones: events KIND THREADS COUNT. The same source is built with our
 * macros, with Tracy's on our client, and with Tracy's on its own. It prints the median round's
 * nanoseconds for each operation, and how many there were in all.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "timing.h"

#define LITERAL "a line of the log"

#ifdef TRACY_ENABLE
#include <mutex>
#include <tracy/Tracy.hpp>
#define ZONE(name) ZoneScopedN(name)
#define ALLOC(pointer, size) TracyAlloc(pointer, size)
#define FREE(pointer) TracyFree(pointer)
#define MUTEX(name) TracyLockable(std::mutex, name)
#define LOCK(name) name.lock()
#define UNLOCK(name) name.unlock()
#define PLOT(name, value) TracyPlot(name, value)
#define MESSAGE(literal) TracyMessageL(literal)
#define TEXT(text) TracyMessage(text, strlen(text))
#else
#include <zonetop/locks.h>
#define ZONE(name) ZT_ZONE(name)
#define ALLOC(pointer, size) ZT_ALLOC(pointer, size)
#define FREE(pointer) ZT_FREE(pointer)
#define MUTEX(name) pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER
#define LOCK(name) ZT_LOCK(&name, "mutex")
#define UNLOCK(name) ZT_UNLOCK(&name)
#define PLOT(name, value) ZT_PLOT(name, value)
#define MESSAGE(literal) ZT_MESSAGE(literal)
#define TEXT(text) ZT_MESSAGE("%s", text)
#endif

#define THREAD_LIMIT 2
#define WARM_UPS 4
#define ROUNDS 31

/* Between rounds, so that each begins with the profiler's queues drained. */
#define PAUSE_MICROSECONDS 15000

/* Nothing is really allocated: only the marking is timed. */
static void allocate(long count)
{
    char arena[4096];
    for (long i = 0; i < count; i++) {
        char *block = arena + (i & 63) * 64;
        ALLOC(block, 64);
        FREE(block);
    }
}

static void lock(long count)
{
    MUTEX(mutex);
    for (long i = 0; i < count; i++) {
        LOCK(mutex);
        UNLOCK(mutex);
    }
}

static void plot(long count)
{
    for (long i = 0; i < count; i++)
        PLOT("plot", (double)i);
}

static void message(long count)
{
    for (long i = 0; i < count; i++)
        MESSAGE(LITERAL);
}

static void text(long count)
{
    static const char *volatile unknown = LITERAL;
    for (long i = 0; i < count; i++) {
        const char *line = unknown;
        TEXT(line);
    }
}

static const struct {
    const char *name;
    void (*run)(long count);
} kinds[] = {
    {"allocate", allocate}, {"lock", lock}, {"plot", plot}, {"message", message}, {"text", text}};

static void (*operation)(long count);
static long thread_count;
static long round_size;
static long started;
static long arrivals;
static double times[THREAD_LIMIT * ROUNDS];

/* Threads contend only if they really run at once, so each has a CPU and they start together. */
static void pin(long number)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && number--)
            CPU_CLR(cpu, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static void meet(long meetings)
{
    __atomic_fetch_add(&arrivals, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&arrivals, __ATOMIC_RELAXED) < meetings * thread_count)
        continue;
}

static void *work(void *unused)
{
    ZONE("thread");
    long number = __atomic_fetch_add(&started, 1, __ATOMIC_RELAXED);
    if (thread_count > 1)
        pin(number);
    for (int round = 0; round < WARM_UPS + ROUNDS; round++) {
        usleep(PAUSE_MICROSECONDS);
        meet(round + 1);
        double start = now();
        operation(round_size);
        if (round >= WARM_UPS)
            times[number * ROUNDS + round - WARM_UPS] = (now() - start) / (double)round_size;
    }
    return unused;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 4 && i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(argv[1], kinds[i].name) == 0)
            operation = kinds[i].run;
    if (!operation)
        return 2;
    long wanted = strtol(argv[2], NULL, 10);
    if (wanted < 1 || wanted > THREAD_LIMIT)
        return 2;
    thread_count = wanted;
    round_size = strtol(argv[3], NULL, 10);
#ifdef TRACY_ENABLE
    while (getenv("BENCH_AWAIT_TRACY") && !TracyIsConnected)
        usleep(1000);
#endif
    pthread_t threads[THREAD_LIMIT];
    for (long i = 0; i < wanted; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (long i = 0; i < wanted; i++)
        pthread_join(threads[i], NULL);
    printf("%.3f %ld\n", median(times, (size_t)wanted * ROUNDS),
           wanted * (WARM_UPS + ROUNDS) * round_size);
    return 0;
}
