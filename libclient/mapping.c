/*
 * The file is sparse and mapped without access. Space is reserved as it is needed, in a way that
 * reports a full filesystem as an error instead of SIGBUS, and that needs no descriptor.
 */
#include "libclient/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define CAPACITY_LIMIT ((size_t)2 << 30)
#define FILESYSTEM_SHARES 8
#define ALIGNMENT 64
#define STOCK_BLOCKS 3

struct mapping mapping;

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static bool populate(char *start, size_t size)
{
    if (madvise(start, size, MADV_POPULATE_WRITE) == 0)
        return true;
    if (errno != EINVAL)
        return false;
    /* Before Linux 5.14: let the kernel make the first write, which fails with EFAULT. */
    for (char *page = start; page < start + size; page += getpagesize()) {
        if (syscall(SYS_clock_getres, CLOCK_MONOTONIC, page))
            return false;
        memset(page, 0, sizeof(struct timespec));
    }
    return true;
}

static bool charge(size_t size, enum need need)
{
    int64_t before = atomic_fetch_add(&mapping.ledger->bytes, (int64_t)size);
    if (before + (int64_t)size <= mapping.share / NEED_COUNTS * need)
        return true;
    mapping.ledger->bytes -= (int64_t)size;
    return false;
}

/* The living come before what the dead left behind. */
static bool charge_after_sweep(size_t size, enum need need)
{
    const char *reason;
    int folder = mapping.ledger->swept == time(NULL) ? -1 : folder_open(mapping.folder, &reason);
    if (folder < 0)
        return false;
    folder_sweep(folder, mapping.ledger, 0, 1);
    close(folder);
    return charge(size, need);
}

static bool reserve(char *start, size_t size, enum need need)
{
    if (!charge(size, need) && (need == NEED_SPARE || !charge_after_sweep(size, need)))
        return false;
    if (mprotect(start, size, PROT_READ | PROT_WRITE) == 0 && populate(start, size))
        return true;
    madvise(start, size, MADV_REMOVE);
    mapping.ledger->bytes -= (int64_t)size;
    return false;
}

static void *extend(size_t size, enum need need)
{
    char *start = (char *)mapping.header + mapping.extent;
    if (size > mapping.capacity - mapping.extent || !reserve(start, size, need))
        return NULL;
    mapping.extent += size;
    mapping.header->card.reserved += size;
    return start;
}

static void *allocate(size_t size, enum need need)
{
    size = round_up(size, ALIGNMENT);
    if (size > mapping.scrap_size) {
        size_t whole = round_up(size, (size_t)getpagesize());
        char *fresh = extend(whole, need);
        if (!fresh)
            return NULL;
        if (fresh != mapping.scrap + mapping.scrap_size) {
            mapping.scrap = fresh;
            mapping.scrap_size = 0;
        }
        mapping.scrap_size += whole;
    }
    mapping.scrap += size;
    mapping.scrap_size -= size;
    return mapping.scrap - size;
}

void mapping_notice(const char *text)
{
    snprintf(mapping.header->card.notice, CARD_NOTICE_SIZE, "%s", text);
}

void *mapping_allocate(size_t size)
{
    void *memory = allocate(size, NEED_COUNTS);
    if (!memory)
        mapping_notice("the runtime folder has no room: some calls are not counted");
    return memory;
}

struct zt_block *mapping_take_block(enum need need)
{
    struct zt_block *block = mapping.spare_blocks;
    if (block)
        mapping.spare_blocks = block->next;
    else if (!(block = allocate(sizeof *block, need)) && need == NEED_RING)
        mapping_notice("the runtime folder has no room for rings: some threads are only counted");
    return block;
}

void mapping_return_block(struct zt_block *block)
{
    block->next = mapping.spare_blocks;
    mapping.spare_blocks = block;
}

void mapping_stock_blocks(void)
{
    struct zt_block *blocks = extend(STOCK_BLOCKS * sizeof *blocks, NEED_SPARE);
    for (int i = 0; blocks && i < STOCK_BLOCKS; i++)
        mapping_return_block(&blocks[i]);
}

static size_t capacity_under(size_t capacity, int resource, size_t divisor)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur / divisor < capacity)
        return limit.rlim_cur / divisor;
    return capacity;
}

bool mapping_create(int folder, uint64_t job)
{
    size_t page = (size_t)getpagesize();
    size_t size = round_up(sizeof(struct header), page);
    /* Passing the limit on file size would raise SIGXFSZ, and address space is the program's. */
    size_t capacity =
        capacity_under(capacity_under(CAPACITY_LIMIT, RLIMIT_FSIZE, 1), RLIMIT_AS, 64);
    struct statvfs filesystem;
    if (capacity < size || fstatvfs(folder, &filesystem) || !(mapping.ledger = ledger_map(folder)))
        return false;
    /* A tmpfs without a size reports 0 blocks. */
    uint64_t total = filesystem.f_blocks ? filesystem.f_blocks * filesystem.f_frsize : INT64_MAX;
    mapping.share = (int64_t)(total / FILESYSTEM_SHARES);
    mapping.capacity =
        (capacity < (size_t)mapping.share ? capacity : (size_t)mapping.share) / page * page;

    uint64_t id = folder_new_id();
    struct file_name name = folder_mapping_name(job ? job : id, id);
    int file = openat(folder, name.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    char *start = MAP_FAILED;
    if (file >= 0 && lock_set(file, LOCK_ALIVE, true) && !ftruncate(file, (off_t)mapping.capacity))
        start = mmap(NULL, mapping.capacity, PROT_NONE, MAP_SHARED, file, 0);
    if (file >= 0)
        close(file);
    if (start != MAP_FAILED)
        mapping.header = (struct header *)start;
    if (!mapping.header || !reserve(start, size, NEED_COUNTS)) {
        unlinkat(folder, name.text, 0);
        mapping_abandon();
        return false;
    }
    madvise(start, mapping.capacity, MADV_DONTDUMP);
    mapping.extent = size;
    mapping.scrap = start + sizeof(struct header);
    mapping.scrap_size = size - sizeof(struct header);
    mapping.header->base = (uintptr_t)start;
    mapping.header->card.id = id;
    mapping.header->card.job = job ? job : id;
    mapping.header->card.reserved = size;
    return true;
}

void mapping_abandon(void)
{
    if (mapping.header)
        munmap(mapping.header, mapping.capacity);
    ledger_unmap(mapping.ledger);
    mapping.header = NULL;
    mapping.ledger = NULL;
    mapping.spare_blocks = NULL;
}
