#include "transport/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "transport/clock.h"

#define ID_DIGITS 16
#define REMAINS_SECONDS 86400
#define UNFINISHED_SECONDS 60

struct file_name folder_mapping_name(uint64_t job, uint64_t id)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "-%016" PRIx64 ".map", job, id);
    return name;
}

struct file_name folder_job_name(uint64_t job, const char *extension)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 ".%s", job, extension);
    return name;
}

/* The default is not XDG_RUNTIME_DIR, which differs between ssh, cron and Slurm. */
void folder_path(char path[PATH_MAX])
{
    const char *chosen = secure_getenv(FOLDER_VARIABLE);
    if (!chosen || !*chosen) {
        snprintf(path, PATH_MAX, "/dev/shm/zonetop-%u", (unsigned)geteuid());
        return;
    }
    size_t used = *chosen != '/' && getcwd(path, PATH_MAX - 1) ? strlen(path) : 0;
    snprintf(path + used, PATH_MAX - used, "%s%s", used ? "/" : "", chosen);
}

int folder_open(const char *path, const char **reason)
{
    struct stat link;
    struct stat status;
    int folder = -1;
    if ((mkdir(path, 0700) && errno != EEXIST) || lstat(path, &link) ||
        (folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 || fstat(folder, &status))
        *reason = strerror(errno);
    else if (status.st_uid != geteuid() || (link.st_uid != geteuid() && link.st_uid != 0))
        *reason = "it belongs to another user";
    else if (status.st_mode & (S_IWGRP | S_IWOTH))
        *reason = "other users can write to it";
    else
        return folder;
    if (folder >= 0)
        close(folder);
    return -1;
}

int64_t folder_share(int folder)
{
    struct statvfs filesystem;
    if (fstatvfs(folder, &filesystem))
        return 0;
    /* A tmpfs without a size reports 0 blocks. */
    return (int64_t)(filesystem.f_blocks ? filesystem.f_blocks * filesystem.f_frsize : INT64_MAX) /
           8;
}

uint64_t folder_new_id(void)
{
    uint64_t id = 0;
    if (getrandom(&id, sizeof id, GRND_NONBLOCK) != sizeof id)
        id = (uint64_t)clock_now() ^ (uint64_t)getpid() << 40;
    return id | 1;
}

bool lock_set(int file, enum file_lock lock, bool held)
{
    struct flock range = {.l_type = held ? F_WRLCK : F_UNLCK, .l_start = lock, .l_len = 1};
    return fcntl(file, F_OFD_SETLK, &range) == 0;
}

bool lock_held(int file, enum file_lock lock)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = lock, .l_len = 1};
    return fcntl(file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

bool folder_job_lock_held(int folder, uint64_t job, enum file_lock lock)
{
    int file = openat(folder, folder_job_name(job, "lock").text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool held = lock_held(file, lock);
    close(file);
    return held;
}

struct ledger *ledger_map(int folder)
{
    int file = openat(folder, "ledger", O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0)
        return NULL;
    void *ledger = MAP_FAILED;
    if (posix_fallocate(file, 0, sizeof(struct ledger)) == 0)
        ledger = mmap(NULL, sizeof(struct ledger), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return ledger == MAP_FAILED ? NULL : ledger;
}

void ledger_unmap(struct ledger *ledger)
{
    if (ledger)
        munmap(ledger, sizeof *ledger);
}

/* Reads the id that a name begins with. Returns what follows it, or NULL. */
static const char *parse_id(const char *name, uint64_t *id)
{
    if (strspn(name, "0123456789abcdef") != ID_DIGITS)
        return NULL;
    *id = strtoull(name, NULL, 16);
    return name + ID_DIGITS;
}

/* Visits mappings, and lock files with an id of 0. The client calls this from inside the program,
 * where opendir's malloc is not welcome. */
static void list_files(int folder, bool with_locks, folder_visitor *visit, void *context)
{
    int listing = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listing < 0)
        return;
    _Alignas(struct dirent64) char entries[2048];
    for (ssize_t size; (size = getdents64(listing, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            uint64_t job;
            uint64_t id;
            const char *rest = parse_id(((struct dirent64 *)(entries + at))->d_name, &job);
            if (rest && with_locks && strcmp(rest, ".lock") == 0)
                visit(context, job, 0);
            else if (rest && *rest == '-' && (rest = parse_id(rest + 1, &id)) &&
                     strcmp(rest, ".map") == 0)
                visit(context, job, id);
        }
    }
    close(listing);
}

void folder_list(int folder, folder_visitor *visit, void *context)
{
    list_files(folder, false, visit, context);
}

int folder_open_mapping(int folder, uint64_t job, uint64_t id, struct card *card)
{
    int file = openat(folder, folder_mapping_name(job, id).text, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return -1;
    /* The magic is read on its own first: only then is the rest known to be complete. */
    uint64_t magic = 0;
    if (pread(file, &magic, sizeof magic, 0) != sizeof magic || magic != CARD_MAGIC ||
        pread(file, card, sizeof *card, 0) != sizeof *card || card->id != id || card->job != job) {
        close(file);
        return -1;
    }
    card->version[sizeof card->version - 1] = '\0';
    card->name[sizeof card->name - 1] = '\0';
    card->command[sizeof card->command - 1] = '\0';
    card->notice[sizeof card->notice - 1] = '\0';
    return file;
}

bool folder_unlinked(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && status.st_nlink == 0;
}

void folder_relink(int folder, int file, uint64_t job, uint64_t id)
{
    char target[64];
    snprintf(target, sizeof target, "/proc/%d/task/%ld/fd/%d", getpid(), syscall(SYS_gettid), file);
    struct file_name name = folder_mapping_name(job, id);
    if (faccessat(folder, name.text, F_OK, 0)) {
        unlinkat(folder, name.text, 0);
        symlinkat(target, folder, name.text);
    }
}

void folder_remove(int folder, struct ledger *ledger, const struct card *card)
{
    if (unlinkat(folder, folder_mapping_name(card->job, card->id).text, 0) == 0 && ledger)
        ledger->bytes -= (int64_t)card->reserved;
}

struct sweep {
    int folder;
    int keep;
    int64_t bytes;
};

static bool older_than(int folder, const char *name, int seconds)
{
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           time(NULL) - status.st_mtime > seconds;
}

static void sweep_job(int folder, uint64_t job)
{
    /* Holding the lock keeps a new publisher from binding the sockets as they are removed. */
    int file = openat(folder, folder_job_name(job, "lock").text, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return;
    if (older_than(folder, folder_job_name(job, "lock").text, UNFINISHED_SECONDS) &&
        lock_set(file, LOCK_ALIVE, true)) {
        unlinkat(folder, folder_job_name(job, "events").text, 0);
        unlinkat(folder, folder_job_name(job, "control").text, 0);
        unlinkat(folder, folder_job_name(job, "lock").text, 0);
    }
    close(file);
}

static void sweep_file(void *context, uint64_t job, uint64_t id)
{
    struct sweep *sweep = context;
    if (!id) {
        sweep_job(sweep->folder, job);
        return;
    }
    struct card card;
    struct file_name name = folder_mapping_name(job, id);
    int file = folder_open_mapping(sweep->folder, job, id, &card);
    if (file < 0) {
        if (errno != EMFILE && older_than(sweep->folder, name.text, UNFINISHED_SECONDS))
            unlinkat(sweep->folder, name.text, 0);
        return;
    }
    bool in_use = lock_held(file, LOCK_ALIVE) || lock_held(file, LOCK_HEIRS) ||
                  folder_job_lock_held(sweep->folder, job, LOCK_ALIVE);
    close(file);
    /* tmpfs lists the newest files first. */
    if (in_use || (card.active && !older_than(sweep->folder, name.text, REMAINS_SECONDS) &&
                   sweep->keep-- > 0))
        sweep->bytes += (int64_t)card.reserved;
    else
        unlinkat(sweep->folder, name.text, 0);
}

void folder_sweep(int folder, struct ledger *ledger, int keep, int interval)
{
    int64_t now = time(NULL);
    int64_t swept = ledger->swept;
    if ((now >= swept && now - swept < interval) ||
        !atomic_compare_exchange_strong(&ledger->swept, &swept, now))
        return;
    struct sweep sweep = {.folder = folder, .keep = keep};
    list_files(folder, true, sweep_file, &sweep);
    ledger->bytes = sweep.bytes;
}
