#include "libclient/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "libclient/mapping.h"
#include "libclient/publisher/thread.h"
#include "libclient/sampling.h"
#include "libclient/sites.h"
#include "libclient/ticks.h"
#include "libclient/track.h"

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static _Atomic bool disabled;
static bool configured;

/* Read once. A forked child keeps its parent's, whatever has become of the environment. */
static struct {
    uint64_t job;
    pid_t leader;
    bool counter;
    struct settings settings;
    char settings_error[SETTING_ERROR_SIZE];
} origin;

bool process_lock(struct process_guard *guard)
{
    guard->error = errno;
    if (pthread_mutex_lock(&lock))
        return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
    return true;
}

void process_unlock(const struct process_guard *guard)
{
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(guard->cancel_state, NULL);
    errno = guard->error;
}

/*
 * The lock is not held across a fork: a thread that waits for it may hold something that another
 * fork handler needs. So the child takes over only the names, which are consistent at every step.
 * It makes a mapping of its own only if it records or is to be sampled, so that fork and exec stay
 * as cheap.
 */
static void after_fork_in_child(void)
{
    int error = errno;
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    const struct header *parent = mapping.header;
    if (parent && parent->card.magic)
        origin.settings = parent->lasting;
    bool sampled = parent && origin.job && parent->setting[SETTING_SAMPLE_HZ] &&
                   (parent->card.watched || parent->sampling.python.minor);
    track_after_fork();
    sites_after_fork();
    mapping_abandon();
    thread_after_fork_in_child();
    struct process_guard guard;
    if (sampled && process_lock(&guard)) {
        process_join();
        process_unlock(&guard);
    }
    errno = error;
}

static bool configure(void)
{
    folder_path(mapping.folder);
    char *rest = secure_getenv(JOB_VARIABLE);
    if (rest) {
        origin.job = strtoull(rest, &rest, 16);
        origin.leader = *rest == ':' ? (pid_t)strtol(rest + 1, NULL, 10) : 0;
    }
    origin.counter = ticks_counter_usable();
    if (settings_from_environment(&origin.settings, origin.settings_error))
        origin.settings_error[0] = '\0';
    /* A setuid program must not show itself to, or take orders from, whoever started it. */
    return !getauxval(AT_SECURE) && track_configure() && thread_configure() &&
           pthread_atfork(thread_before_fork, thread_after_fork_in_parent, after_fork_in_child) ==
               0;
}

/* An interpreter's name says little, so a Python process goes by its script's. */
static void describe_command(struct card *card)
{
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, card->command, sizeof card->command - 1);
    if (file >= 0)
        close(file);
    const char *name = program_invocation_short_name;
    bool python = strncmp(name, "python", 6) == 0;
    for (char *word = card->command; python && word < card->command + size;
         word += strlen(word) + 1) {
        size_t length = strlen(word);
        if (length > 3 && strcmp(word + length - 3, ".py") == 0) {
            name = basename(word);
            break;
        }
    }
    snprintf(card->name, sizeof card->name, "%s", name);
    for (ssize_t i = 0; i + 1 < size; i++)
        if (!card->command[i])
            card->command[i] = ' ';
}

/* The kernel's random bytes differ with every exec and the pid with every fork. Those bytes seed
 * the stack protector, so only a fold of them may be shown. */
static uint64_t identity(void)
{
    uint32_t random[4];
    memcpy(random, (const void *)getauxval(AT_RANDOM), sizeof random); /* NOLINT(performance-*) */
    return (uint64_t)(random[0] ^ random[1] ^ random[2] ^ random[3]) << 32 | (uint32_t)getpid();
}

static void fill_header(struct header *header, bool watched)
{
    struct card *card = &header->card;
    card->layout = MAPPING_LAYOUT;
    card->pid = getpid();
    card->identity = identity();
    card->started = clock_read(CLOCK_REALTIME);
    card->leader = card->job == card->id || card->pid == origin.leader;
    card->watched = watched;
    snprintf(card->version, sizeof card->version, VERSION);
    describe_command(card);
    mapping_notice(origin.settings_error);
    if (watched)
        mapping_stock_blocks();
    header->counter = origin.counter;
    header->lasting = origin.settings;
    for (int id = 0; id < SETTING_COUNT; id++)
        header->setting[id] = origin.settings.value[id];
    sampling_join();
    atomic_store_explicit(&card->magic, CARD_MAGIC, memory_order_release);
}

bool process_join(void)
{
    if (mapping.header || disabled)
        return !disabled;
    const char *reason = "there is no room";
    int folder = configured || configure() ? folder_open(mapping.folder, &reason) : -1;
    configured = true;
    disabled = folder < 0 || !mapping_create(folder, origin.job);
    if (!disabled)
        fill_header(mapping.header,
                    origin.job && folder_job_lock_held(folder, origin.job, LOCK_WATCHED));
    else if (mapping.heirloom)
        snprintf(mapping.heirloom->notice, CARD_NOTICE_SIZE,
                 "its child %d is not recorded: it cannot use the runtime folder: %s", getpid(),
                 reason);
    if (folder >= 0)
        close(folder);
    return !disabled;
}

bool process_disabled(void)
{
    return disabled;
}

void process_activate(void)
{
    mapping.header->card.active = true;
    if (!origin.job)
        thread_start();
}

bool process_still_watched(void)
{
    struct process_guard guard;
    if (!process_lock(&guard))
        return true;
    struct card *card = &mapping.header->card;
    const char *reason;
    int folder = folder_open(mapping.folder, &reason);
    if (folder >= 0) {
        if (!folder_job_lock_held(folder, card->job, LOCK_WATCHED))
            card->watched = false;
        close(folder);
    }
    process_unlock(&guard);
    return card->watched;
}

/* Whether the file must outlast the process, for a publisher to read or to see the children by. */
static bool awaited(int folder, const struct card *card)
{
    if (!folder_job_lock_held(folder, card->job, LOCK_ALIVE))
        return false;
    if (card->active || card->leader)
        return true;
    int file = openat(folder, folder_mapping_name(card->job, card->id).text, O_RDONLY | O_CLOEXEC);
    bool heirs = file >= 0 && lock_held(file, LOCK_HEIRS);
    if (file >= 0)
        close(file);
    return heirs;
}

/* The mapping stays in place: other threads may record until the process is gone. */
void process_exit(void)
{
    struct process_guard guard;
    if (!process_lock(&guard))
        return;
    struct header *header = mapping.header;
    mapping_drop_heirloom();
    process_unlock(&guard);
    if (!header || header->card.pid != getpid())
        return;
    header->exited = clock_now();
    thread_finish();

    const char *reason;
    int folder = folder_open(mapping.folder, &reason);
    if (folder >= 0) {
        if (!awaited(folder, &header->card))
            folder_remove(folder, mapping.ledger, &header->card);
        close(folder);
    }
    errno = guard.error;
}
