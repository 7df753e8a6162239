/*
 * The thread sleeps until a viewer rings the bell on the card, and only then loads libzmq. It has
 * a descriptor table of its own, because libzmq aborts a process that closes its descriptors or
 * runs out of them, and because ours must not hold the program's pipes open.
 *
 * CUDA needs the program's table. So a second thread keeps that, and loads the GPU's module.
 */
#include "libclient/publisher/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "libclient/mapping.h"
#include "libclient/modules.h"
#include "libclient/publisher/publisher.h"
#include "transport/bell.h"
#include "transport/libraries.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#define RANGE_UNSHARE 2

#define PURGE_INTERVAL SECOND
#define SWEEP_SECONDS 10
#define JOIN_LIMIT SECOND
#define DRIVER_INTERVAL (100 * MILLISECOND)
#define LONG_SLEEP (3600 * SECOND)

static pthread_t thread;
static pthread_t loader;
static _Atomic bool running;
static _Atomic bool publishing;
static _Atomic int order;
static pthread_key_t keeper;
static bool allowed;
static bool tried;

/* A child forked in the middle of dlopen inherits a half-loaded library. */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static bool loading_held;

static bool take_own_descriptors(void)
{
    if (syscall(SYS_close_range, 0, ~0U, RANGE_UNSHARE)) {
        if (syscall(SYS_unshare, CLONE_FILES)) /* before Linux 5.9 */
            return false;
        for (long file = sysconf(_SC_OPEN_MAX); file-- > 0;)
            close((int)file);
    }
    return open("/dev/null", O_RDWR) == 0 && dup(0) == 1 && dup(0) == 2;
}

static bool load_libraries(void)
{
    pthread_mutex_lock(&loading);
    bool loaded = !libraries_load_lz4() && !libraries_load_zmq();
    libraries_load_dw(); /* without it, stacks are only cut short */
    pthread_mutex_unlock(&loading);
    return loaded;
}

/* Keeps the mapping reachable if the folder is purged, and the folder tidy. */
static void look_after_folder(const struct card *card, int *file)
{
    const char *reason;
    int folder = *file < 0 || folder_unlinked(*file) ? folder_open(mapping.folder, &reason) : -1;
    if (folder < 0)
        return;
    if (*file < 0) {
        *file = folder_open_mapping(folder, card->job, card->id, &(struct card){0});
        folder_sweep(folder, mapping.ledger, FOLDER_REMAINS, SWEEP_SECONDS);
    } else if (!mapping.header->exited) {
        folder_relink(folder, *file, card->job, card->id);
    }
    close(folder);
}

static void *load_modules(void *unused)
{
    struct header *header = mapping.header;
    pthread_setname_np(pthread_self(), "zonetop-loader");
    for (bool done = false; !done && order == PUBLISHER_GO_ON;) {
        bell_wait(&header->gpu_bell, header->card.watched ? DRIVER_INTERVAL : LONG_SLEEP);
        pthread_mutex_lock(&loading);
        done = order == PUBLISHER_GO_ON && header->card.watched &&
               header->setting[SETTING_GPU] != GPU_OFF && modules_load_cuda();
        pthread_mutex_unlock(&loading);
    }
    return unused;
}

static void *run(void *unused)
{
    struct card *card = &mapping.header->card;
    pthread_setname_np(pthread_self(), "zonetop");
    bool has_loader = pthread_create(&loader, NULL, load_modules, NULL) == 0;
    bool able = take_own_descriptors();
    for (int file = -1; able && order == PUBLISHER_GO_ON;) {
        look_after_folder(card, &file);
        if (!bell_wait(&card->bell, PURGE_INTERVAL))
            continue;
        publishing = true;
        if (order == PUBLISHER_GO_ON)
            able = load_libraries() && !publisher_run(mapping.folder, card->job, &order);
        publishing = false;
    }
    card->has_thread = false;
    if (has_loader)
        pthread_join(loader, NULL);
    return unused;
}

static void stop(enum publisher_order how)
{
    order = how;
    if ((how == PUBLISHER_FINISH && !publishing) || !atomic_exchange(&running, false))
        return;
    bell_ring(&mapping.header->card.bell);
    bell_ring(&mapping.header->gpu_bell);
    bell_ring(&mapping.ledger->bells[mapping.header->card.job % LEDGER_BELLS]);
    struct timespec limit = clock_timespec(clock_read(CLOCK_REALTIME) + JOIN_LIMIT);
    pthread_timedjoin_np(thread, NULL, &limit);
}

/* Runs if the thread that loaded us, usually main, ends by pthread_exit. Were ours then the last
 * thread, it would keep the process alive, or flush stdio into its own descriptors. */
static void keeper_left(void *unused)
{
    (void)unused;
    thread_dismiss();
}

bool thread_dismiss(void)
{
    bool was_running = running && mapping.header->card.pid == getpid();
    if (was_running || !running)
        stop(PUBLISHER_LEAVE);
    return was_running;
}

bool thread_configure(void)
{
    return !pthread_key_create(&keeper, keeper_left) && !pthread_setspecific(keeper, &keeper);
}

/* Starting a thread calls calloc. An allocator of the program's own may have zones in it, and so
 * may be in the middle of the very call that starts us. */
void thread_allow(void)
{
    Dl_info allocator;
    Dl_info libc;
    allowed = dladdr((void *)calloc, &allocator) && dladdr((void *)gnu_get_libc_version, &libc) &&
              allocator.dli_fbase == libc.dli_fbase;
}

void thread_start(void)
{
    if (!allowed || tried || order != PUBLISHER_GO_ON)
        return;
    tried = true;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    mapping.header->card.has_thread = true;
    running = pthread_create(&thread, NULL, run, NULL) == 0;
    if (!running)
        mapping.header->card.has_thread = false;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void thread_finish(void)
{
    stop(PUBLISHER_FINISH);
}

/* Not for ever: a fork from a constructor holds the loader's lock, which dlopen is waiting for. */
void thread_before_fork(void)
{
    struct timespec limit = clock_timespec(clock_read(CLOCK_REALTIME) + JOIN_LIMIT);
    if (pthread_mutex_timedlock(&loading, &limit) == 0)
        loading_held = true;
}

void thread_after_fork_in_parent(void)
{
    if (loading_held) {
        loading_held = false;
        pthread_mutex_unlock(&loading);
    }
}

void thread_after_fork_in_child(void)
{
    loading = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    loading_held = tried = false;
    running = false;
    publishing = false;
    order = PUBLISHER_GO_ON;
    pthread_setspecific(keeper, &keeper);
}
