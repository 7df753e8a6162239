/*
 * The runtime folder, where processes and viewers find each other. It holds:
 *
 *   <job>-<id>.map   a process's mapping, which begins with a card
 *   <job>.lock       locked by the job's publisher
 *   <job>.events     its XPUB socket
 *   <job>.control    its request socket
 *   ledger           the bytes that all mappings hold together, and the publishers' bells
 *
 * A process started on its own is a job of one, with job equal to id. Liveness is an open file
 * description lock, never a pid, because pids repeat across exec and containers. A mapping keeps
 * its description open, so the lock lasts exactly as long as the process image does, whatever the
 * program does to its descriptors.
 */
#ifndef TRANSPORT_FOLDER_H
#define TRANSPORT_FOLDER_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define FOLDER_VARIABLE "ZONETOP_DIR"
#define JOB_VARIABLE "ZONETOP_JOB"             /* "<job>:<pid of its leader>" */
#define OUTPUT_VARIABLE "ZONETOP_OUTPUT_INODE" /* of the file that stands in for the terminal */
#define READER_VARIABLE "ZONETOP_READER"       /* the pid of the job's publisher */
#define TIMERS_VARIABLE "ZONETOP_TIMERS"       /* set where perf_event_open is denied */
#define CUDA_VARIABLE "CUDA_INJECTION64_PATH"

/* In the folder of the shared library. */
#define CUDA_MODULE "zonetop/libzonetop-cuda.so"

#define CARD_MAGIC UINT64_C(0x31647261637a7a7a)
#define MAPPING_LAYOUT 4
#define CARD_NOTICE_SIZE 256

/* What anyone may learn about a process without a publisher. Later versions only append. */
struct card {
    _Atomic uint64_t magic; /* stored last, with release */
    uint32_t layout;        /* of the rest of the mapping */
    int32_t pid;
    uint64_t id;
    uint64_t job;
    uint64_t identity; /* equal for two copies of the client in one process */
    int64_t started;   /* nanoseconds since the epoch */
    _Atomic uint64_t reserved;
    uint32_t leader;         /* the process that the job began with */
    _Atomic uint32_t active; /* it has recorded something */
    _Atomic uint32_t watched;
    _Atomic uint32_t has_thread; /* a publisher thread is waiting on `bell` */
    _Atomic uint32_t bell;
    char version[20];
    char name[64];
    char command[512];
    char notice[CARD_NOTICE_SIZE]; /* why something is not being recorded */
    char libraries[512]; /* a viewer's folder of them, for a static client, which has none */
};

#define LEDGER_BELLS 512

struct ledger {
    _Atomic int64_t bytes;
    _Atomic int64_t swept;                /* when, in seconds since the epoch */
    _Atomic uint64_t refused;             /* processes that found no room even for a card */
    _Atomic uint32_t bells[LEDGER_BELLS]; /* by job; a shared bell only wakes someone early */
};

/* Bytes of a lock file, or of a mapping. */
enum file_lock {
    LOCK_ALIVE,
    LOCK_WATCHED, /* on a lock file */
    LOCK_HEIRS,   /* on a mapping: held too by forked children that have yet to record, like a new
                     daemon */
};

struct file_name {
    char text[48];
};

struct file_name folder_mapping_name(uint64_t job, uint64_t id);
struct file_name folder_job_name(uint64_t job, const char *extension);

/* The folder's absolute path. */
void folder_path(char path[PATH_MAX]);

/* Opens the folder, creating it if need be. Refuses one that another user could tamper with.
 * Returns -1 and the reason on failure. */
int folder_open(const char *path, const char **reason);

/* The bytes that the folder may hold: an eighth of its filesystem, which PyTorch and NCCL need too.
 * One part in FOLDER_SPARE_PARTS of that is kept for the files other than mappings. */
#define FOLDER_SPARE_PARTS 16
int64_t folder_share(int folder);

uint64_t folder_new_id(void);

bool lock_set(int file, enum file_lock lock, bool held);
/* Whether another open file description holds it. */
bool lock_held(int file, enum file_lock lock);
bool folder_job_lock_held(int folder, uint64_t job, enum file_lock lock);

/* Returns NULL on failure. */
struct ledger *ledger_map(int folder);
void ledger_unmap(struct ledger *ledger);

/* Calls `visit` for the name of each mapping. */
typedef void folder_visitor(void *context, uint64_t job, uint64_t id);
void folder_list(int folder, folder_visitor *visit, void *context);

/* Opens a mapping and copies its card. Returns -1 if it is gone or not yet ready. */
int folder_open_mapping(int folder, uint64_t job, uint64_t id, struct card *card);

/* Whether an open file has been deleted, as everything in /dev/shm may be at logout. */
bool folder_unlinked(int file);

/* Makes such a mapping reachable again, by a link to the calling thread's descriptor. */
void folder_relink(int folder, int file, uint64_t job, uint64_t id);

/* Unlinks a mapping and takes it off the ledger. */
void folder_remove(int folder, struct ledger *ledger, const struct card *card);

/* Removes what dead processes and publishers left, but for the newest `keep` mappings, and
 * recounts the ledger. Does nothing if it was done less than `interval` seconds ago. */
#define FOLDER_REMAINS 32
void folder_sweep(int folder, struct ledger *ledger, int keep, int interval);

#endif
