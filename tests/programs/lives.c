/* Programs that start, fork and end in awkward ways. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "scenario.h"

enum ending {
    BY_EXIT,
    BY_UNDERSCORE_EXIT,
    BY_EXEC,
    BY_KILL,
    BY_SEGFAULT
};

static void end_by(long ending)
{
    if (ending == BY_EXIT)
        exit(0);
    if (ending == BY_EXEC)
        execlp("true", "true", NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (ending == BY_KILL || ending == BY_SEGFAULT)
        raise(ending == BY_KILL ? SIGKILL : SIGSEGV);
    _exit(0);
}

static void brief(long ending)
{
    repeat_zone("brief", 1000);
    ZT_ZONE("last");
    ZT_MESSAGE("goodbye");
    end_by(ending);
}

static void *churn(void *stop)
{
    long count = 0;
    for (; !__atomic_load_n((int *)stop, __ATOMIC_RELAXED); count++)
        repeat_zone("churn", 1);
    printf("%ld\n", count);
    return NULL;
}

static void forks(long children)
{
    int stop = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, churn, &stop);
    for (long i = 0; i < children; i++) {
        zt_zone forking = ZT_BEGIN("forking");
        pid_t child = fork();
        ZT_END(forking);
        if (child == 0) {
            repeat_zone("child", 10);
            end_by(i % BY_SEGFAULT);
        }
        waitpid(child, NULL, 0);
    }
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
}

/* The child records only after its parent has gone. */
static void orphan(long unused)
{
    (void)unused;
    pid_t parent = getpid();
    if (fork())
        return;
    while (getppid() == parent)
        usleep(1000);
    usleep(100000);
    repeat_zone("orphan", 5);
}

static void forked_server(long unused)
{
    (void)unused;
    repeat_zone("parent", 1);
    if (fork()) {
        wait(NULL);
        return;
    }
    repeat_zone("parent", 1);
    for (long count; (count = next_order()) >= 0;)
        repeat_zone("call", count);
}

/* Once told to, becomes a daemon that records only later. */
static void daemonise(long unused)
{
    (void)unused;
    repeat_zone("start", 1);
    next_order();
    if (fork())
        return;
    usleep(500000);
    repeat_zone("serve", 7);
}

static void brood(long children)
{
    repeat_zone("parent", 1);
    while (next_order() >= 0) {
        for (long i = 0; i < children; i++) {
            if (!fork()) {
                for (int call = 0; call < 30000; call++) {
                    ZT_ZONE("child");
                    attach_noise();
                }
                _exit(0);
            }
            wait(NULL);
        }
    }
}

static void drops_root(long unused)
{
    (void)unused;
    if (setuid(12345) == 0 && fork() == 0)
        repeat_zone("worker", 1);
    wait(NULL);
}

static void new_namespace(long unused)
{
    (void)unused;
    repeat_zone("before", 1);
    next_order();
    if (unshare(CLONE_NEWUSER))
        exit(1);
    for (long count; (count = next_order()) >= 0;)
        repeat_zone("call", count);
}

static pthread_key_t key;

static void at_thread_end(void *unused)
{
    (void)unused;
    repeat_zone("thread destructor", 1);
}

static void *short_thread(void *unused)
{
    pthread_setspecific(key, &key);
    repeat_zone("short", 1);
    return unused;
}

static void short_threads(long count)
{
    pthread_key_create(&key, at_thread_end);
    for (long done = 0; done < count; done += 50) {
        pthread_t threads[50];
        for (int i = 0; i < 50; i++)
            pthread_create(&threads[i], NULL, short_thread, NULL);
        for (int i = 0; i < 50; i++)
            pthread_join(threads[i], NULL);
    }
}

__attribute__((constructor)) static void before_main(void)
{
    repeat_zone("constructor", getenv("EDGES") != NULL);
}

__attribute__((destructor)) static void after_main(void)
{
    repeat_zone("destructor", getenv("EDGES") != NULL);
}

static void at_exit(void)
{
    repeat_zone("atexit", 1);
}

/* Returns while another thread is recording. */
static void edges(long unused)
{
    (void)unused;
    static int never;
    atexit(at_exit);
    pthread_create(&(pthread_t){0}, NULL, churn, &never);
    usleep(1000);
}

static void call_plugin(void)
{
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
    ((void (*)(void))dlsym(plugin, "plugin_run"))();
    dlclose(plugin);
}

static void plugin(long unused)
{
    (void)unused;
    repeat_zone("host", 1);
    call_plugin();
}

/* Closes or uses up its descriptors, blocks signals and moves, all while being watched. */
static void hostile(long unused)
{
    (void)unused;
    sigset_t all;
    sigfillset(&all);
    repeat_zone("call", 1);
    for (long count; (count = next_order()) >= 0;) {
        for (int file = 3; file < 1024; file++)
            close(file);
        if (chdir("/") || open("/dev/null", O_RDONLY) != 3)
            exit(1);
        sigprocmask(SIG_BLOCK, &all, NULL);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
        while (dup(3) >= 0)
            continue;
        repeat_zone("call", count);
    }
}

static void *outlive_main(void *unused)
{
    for (long count; (count = next_order()) >= 0;)
        repeat_zone("call", count);
    printf("left in the buffer\n");
    return unused;
}

static void main_leaves(long unused)
{
    (void)unused;
    repeat_zone("main", 1);
    pthread_create(&(pthread_t){0}, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}

static void closes_stdout(long unused)
{
    (void)unused;
    repeat_zone("zone", 1);
    close(STDOUT_FILENO);
    getchar();
}

static void note_signal(int signal)
{
    char line[] = {(char)('0' + signal / 10), (char)('0' + signal % 10), '\n'};
    if (write(STDOUT_FILENO, line, sizeof line) < 0)
        _exit(1);
}

/* Prints the number of each signal that it gets. */
static void signals(long unused)
{
    (void)unused;
    const int watched[] = {SIGINT, SIGTERM, SIGUSR1, SIGHUP};
    for (size_t i = 0; i < sizeof watched / sizeof *watched; i++)
        sigaction(watched[i],
                  &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    while (next_order() >= 0)
        continue;
}

/* Prints as to a terminal, with a progress bar and colours, and never flushes. */
static void chatty(long unused)
{
    (void)unused;
    printf("\033[1;32mfirst line\033[0m\n");
    for (int percent = 0; percent <= 100; percent += 25)
        fprintf(stderr, "\rprogress %d%%", percent);
    pause();
}

SCENARIO_MAIN(SCENARIO(brief), SCENARIO(forks), SCENARIO(orphan), SCENARIO(daemonise),
              SCENARIO(brood), SCENARIO(drops_root), SCENARIO(new_namespace),
              SCENARIO(forked_server), SCENARIO(short_threads), SCENARIO(edges), SCENARIO(plugin),
              SCENARIO(hostile), SCENARIO(main_leaves), SCENARIO(closes_stdout), SCENARIO(signals),
              SCENARIO(chatty))
