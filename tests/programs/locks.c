/* Locks with known holders. With ZONETOP_DISABLE it is a plain pthreads program. */
#include <semaphore.h>
#include <sys/syscall.h>
#include <zonetop/locks.h>

#include "scenario.h"

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t meeting;
static _Atomic long asker; /* the tid of a thread that is about to wait */

static void name_thread(const char *name)
{
    pthread_setname_np(pthread_self(), name);
}

static void pair(void *(*first)(void *), void *(*second)(void *), long number)
{
    pthread_t threads[2];
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&threads[0], NULL, first, &number);
    pthread_create(&threads[1], NULL, second, &number);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void await_asker(void)
{
    while (!asker)
        usleep(100);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", asker);
    for (char state = 0; state != 'S'; usleep(1000)) {
        FILE *file = fopen(path, "r");
        if (fscanf(file, "%*s %*s %c", &state) != 1)
            abort();
        fclose(file);
    }
    asker = 0;
}

/* Prints the least that the holds, and the waits, can add up to. */
static void *hog(void *rounds)
{
    name_thread("hog");
    int64_t held = 0;
    for (long i = 0; i < *(long *)rounds; i++) {
        ZT_LOCK(&ledger, "ledger");
        pthread_barrier_wait(&meeting);
        await_asker();
        int64_t began = now();
        usleep(5000);
        held += now() - began;
        ZT_UNLOCK(&ledger);
        pthread_barrier_wait(&meeting);
    }
    printf("%ld\n", (long)held);
    return NULL;
}

static void *victim(void *rounds)
{
    name_thread("victim");
    for (long i = 0; i < *(long *)rounds; i++) {
        pthread_barrier_wait(&meeting);
        asker = syscall(SYS_gettid);
        ZT_LOCK(&ledger, "ledger");
        ZT_UNLOCK(&ledger);
        pthread_barrier_wait(&meeting);
    }
    return NULL;
}

/* Prints the most. */
static void contend(long rounds)
{
    int64_t began = now();
    pair(hog, victim, rounds);
    printf("%ld\n", (long)(now() - began));
}

static void *reader(void *unused)
{
    name_thread("reader");
    ZT_READ_LOCK(&table, "table");
    pthread_barrier_wait(&meeting);
    await_asker();
    ZT_RW_UNLOCK(&table);
    return unused;
}

static void *writer(void *unused)
{
    name_thread("writer");
    pthread_barrier_wait(&meeting);
    asker = syscall(SYS_gettid);
    ZT_WRITE_LOCK(&table, "table");
    ZT_RW_UNLOCK(&table);
    return unused;
}

static void share(long unused)
{
    pair(reader, writer, unused);
}

static void *forwards(void *unused)
{
    name_thread("forwards");
    ZT_LOCK(&ledger, "ledger");
    pthread_barrier_wait(&meeting);
    ZT_LOCK(&journal, "journal");
    return unused;
}

static void *backwards(void *unused)
{
    name_thread("backwards");
    ZT_LOCK(&journal, "journal");
    pthread_barrier_wait(&meeting);
    ZT_LOCK(&ledger, "ledger");
    return unused;
}

static void deadlock(long unused)
{
    say("ready");
    pair(forwards, backwards, unused);
}

/* Prints what each call returned, and then how long the condition was awaited. */
static void results(long unused)
{
    (void)unused;
    pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    printf("%d ", ZT_LOCK(&checked, "checked"));
    printf("%d ", ZT_LOCK(&checked, "checked"));
    printf("%d ", ZT_TRYLOCK(&checked, "checked"));
    printf("%d ", ZT_UNLOCK(&checked));
    printf("%d ", ZT_UNLOCK(&checked));
    struct timespec until = {time(NULL) + 2, 0};
    ZT_LOCK(&journal, "journal");
    int64_t began = now();
    printf("%d ", ZT_COND_TIMEDWAIT(&changed, &journal, &until, "journal"));
    printf("%ld\n", (long)(now() - began));
    ZT_UNLOCK(&journal);
}

static void many(long count)
{
    pthread_mutex_t *all = calloc((size_t)count, sizeof(pthread_mutex_t));
    for (long i = 0; i < count; i++) {
        ZT_LOCK(&all[i], "row");
        ZT_UNLOCK(&all[i]);
    }
    free(all);
}

SCENARIO_MAIN(SCENARIO(contend), SCENARIO(share), SCENARIO(deadlock), SCENARIO(results),
              SCENARIO(many))
