#include "trace/discovery.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "transport/bell.h"

#define SWEEP_SECONDS 5

char *discovery_open(struct discovery *discovery, const char *publisher)
{
    const char *reason;
    folder_path(discovery->path);
    discovery->publisher = publisher;
    discovery->folder = folder_open(discovery->path, &reason);
    if (discovery->folder >= 0)
        return NULL;
    return g_strdup_printf("cannot use the runtime folder %s: %s (" FOLDER_VARIABLE " moves it)",
                           discovery->path, reason);
}

void discovery_close(struct discovery *discovery)
{
    if (discovery->folder >= 0)
        close(discovery->folder);
}

struct listing {
    int folder;
    GArray *found;
};

static void add_found(void *context, uint64_t job, uint64_t id)
{
    const struct listing *listing = context;
    struct found found;
    int file = folder_open_mapping(listing->folder, job, id, &found.card);
    if (file < 0)
        return;
    found.alive = lock_held(file, LOCK_ALIVE);
    found.heirs = lock_held(file, LOCK_HEIRS);
    close(file);
    g_array_append_val(listing->found, found);
}

static int compare_found(const void *left, const void *right)
{
    int64_t a = ((const struct found *)left)->card.started;
    int64_t b = ((const struct found *)right)->card.started;
    return (a > b) - (a < b);
}

/* The descriptor keeps its number, because sockets reconnect through it. */
static void follow_purge(const struct discovery *discovery)
{
    const char *reason;
    int folder = folder_unlinked(discovery->folder) ? folder_open(discovery->path, &reason) : -1;
    if (folder >= 0) {
        dup3(folder, discovery->folder, O_CLOEXEC);
        close(folder);
    }
}

GArray *discovery_list(struct discovery *discovery)
{
    follow_purge(discovery);
    struct ledger *ledger = ledger_map(discovery->folder);
    if (ledger)
        folder_sweep(discovery->folder, ledger, FOLDER_REMAINS, SWEEP_SECONDS);
    ledger_unmap(ledger);
    struct listing listing = {discovery->folder, g_array_new(false, false, sizeof(struct found))};
    folder_list(discovery->folder, add_found, &listing);
    g_array_sort(listing.found, compare_found);
    return listing.found;
}

static bool parse_pid(const char *target, gint64 *pid)
{
    return g_ascii_string_to_signed(target, 10, 1, INT32_MAX, pid, NULL);
}

bool discovery_matches(const struct card *card, const char *target)
{
    gint64 pid;
    if (parse_pid(target, &pid))
        return card->pid == pid;
    g_autofree char *program = g_strndup(card->command, strcspn(card->command, " "));
    return strcmp(card->name, target) == 0 || strcmp(basename(program), target) == 0;
}

char *discovery_check_target(struct discovery *discovery, const char *target)
{
    if (strstr(target, "://"))
        return g_strdup_printf("cannot watch %s: a target is a pid or a process name on this host",
                               target);
    g_autoptr(GArray) list = discovery_list(discovery);
    bool ended = false;
    for (uint32_t i = 0; i < list->len; i++) {
        const struct found *found = &g_array_index(list, struct found, i);
        if (!discovery_matches(&found->card, target))
            continue;
        if (found->alive)
            return NULL;
        ended = true;
    }
    gint64 pid;
    if (ended)
        return g_strdup_printf("process %s has ended", target);
    if (!parse_pid(target, &pid))
        return g_strdup_printf("no profiled process is named '%s' (looked in %s)", target,
                               discovery->path);
    if (kill((pid_t)pid, 0) && errno == ESRCH)
        return g_strdup_printf("no process has pid %s", target);
    return g_strdup_printf(
        "pid %s is not profiled (looked in %s); start it with `zonetop run -- COMMAND` "
        "or `zonetop exec -- COMMAND`",
        target, discovery->path);
}

static void detach(void *unused)
{
    (void)unused;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
}

char *discovery_start_publisher(const struct discovery *discovery, uint64_t job, pid_t *pid)
{
    char id[20];
    g_snprintf(id, sizeof id, "%" PRIx64, job);
    char *arguments[] = {(char *)discovery->publisher, id, NULL};
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "LD_PRELOAD");
    environment = g_environ_setenv(environment, FOLDER_VARIABLE, discovery->path, true);
    /* GLib forks twice, so the publisher is never the program's child or ours. */
    g_autoptr(GError) error = NULL;
    int reaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &reaper);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    bool started = g_spawn_async("/", arguments, environment,
                                 G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, detach,
                                 NULL, pid, &error);
    prctl(PR_SET_CHILD_SUBREAPER, reaper);
    if (started)
        return NULL;
    return g_strdup_printf("cannot start the publisher: %s", error->message);
}

/* A static client cannot tell where our modules are. They are beside the publisher. */
static void tell_libraries(const struct discovery *discovery, const struct card *card)
{
    g_autofree char *modules = g_path_get_dirname(discovery->publisher);
    g_autofree char *libraries = g_path_get_dirname(modules);
    int file = folder_open_mapping(discovery->folder, card->job, card->id, &(struct card){0});
    if (file < 0)
        return;
    if (card->layout == MAPPING_LAYOUT && strlen(libraries) < sizeof card->libraries)
        (void)!pwrite(file, libraries, strlen(libraries) + 1, offsetof(struct card, libraries));
    close(file);
}

static void ring_card(const struct discovery *discovery, const struct card *card)
{
    int file = folder_open_mapping(discovery->folder, card->job, card->id, &(struct card){0});
    if (file < 0)
        return;
    struct card *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (shared != MAP_FAILED) {
        bell_ring(&shared->bell);
        munmap(shared, sizeof *shared);
    }
}

char *discovery_summon(const struct discovery *discovery, const struct card *card, bool insist)
{
    if (folder_job_lock_held(discovery->folder, card->job, LOCK_ALIVE))
        return NULL;
    tell_libraries(discovery, card);
    if (card->has_thread && !insist) {
        ring_card(discovery, card);
        return NULL;
    }
    if (card->layout != MAPPING_LAYOUT)
        return g_strdup_printf(
            "cannot read %s (pid %d): it uses libzonetop %s, and this is zonetop " VERSION,
            card->name, card->pid, card->version);
    return discovery_start_publisher(discovery, card->job, NULL);
}
