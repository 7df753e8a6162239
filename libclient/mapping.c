/*
 * The file is sparse. Space is reserved as it is needed, in a way that
 * reports a full filesystem as an error instead of SIGBUS, and that needs no descriptor.
 */
#include "libclient/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define CAPACITY_LIMIT ((size_t)2 << 30)
#define FIRST_SEGMENT ((size_t)128 << 10)
#define LARGEST_SEGMENT ((size_t)64 << 20)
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
    if (populate(start, size))
        return true;
    madvise(start, size, MADV_REMOVE);
    mapping.ledger->bytes -= (int64_t)size;
    return false;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Each is as large as all before it. mremap() from size 0 maps a shared page a second time, along
 * with what follows it in the file. */
static struct segment *add_segment(const struct segment *last, size_t needed)
{
    struct header *header = mapping.header;
    size_t page = (size_t)getpagesize();
    size_t offset = last->offset + last->size;
    size_t size = smaller(needed > offset ? needed : smaller(offset, LARGEST_SEGMENT),
                          mapping.capacity - offset);
    char *address = MAP_FAILED;
    if (size >= needed && header->segment_count < SEGMENT_LIMIT)
        address = mremap(last->address + last->size - page, 0, page + size, MREMAP_MAYMOVE);
    if (address == MAP_FAILED)
        return NULL;
    munmap(address, page);
    header->segments[header->segment_count] = (struct segment){address + page, offset, size};
    header->extent = offset;
    mapping.segments++;
    return &header->segments[header->segment_count++];
}

static void *extend(size_t size, enum need need)
{
    struct header *header = mapping.header;
    const struct segment *segment = &header->segments[header->segment_count - 1];
    if (size > segment->offset + segment->size - header->extent &&
        !(segment = add_segment(segment, size)))
        return NULL;
    char *start = segment->address + (header->extent - segment->offset);
    if (!reserve(start, size, need))
        return NULL;
    header->extent += size;
    header->card.reserved += size;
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

void *mapping_allocate_spare(size_t size)
{
    return allocate(size, NEED_SPARE);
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

static bool measure_room(int folder)
{
    struct rlimit file_size; /* passing it would raise SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &file_size))
        return false;
    size_t page = (size_t)getpagesize();
    int64_t share = folder_share(folder);
    mapping.share = share - share / FOLDER_SPARE_PARTS;
    mapping.capacity = smaller(CAPACITY_LIMIT, file_size.rlim_cur) / page * page;
    return mapping.capacity >= sizeof(struct header);
}

/* Maps the start of a file, and holds a lock on it for as long as that stays mapped. */
static void *map_locked(int folder, const char *name, int flags, enum file_lock lock, size_t size)
{
    int file = openat(folder, name, O_RDWR | O_CLOEXEC | flags, 0600);
    if (file < 0)
        return NULL;
    void *start = MAP_FAILED;
    if (lock_set(file, lock, true) &&
        !(flags & O_CREAT && ftruncate(file, (off_t)mapping.capacity)))
        start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return start == MAP_FAILED ? NULL : start;
}

bool mapping_create(int folder, uint64_t job)
{
    if (!measure_room(folder) || !(mapping.ledger = ledger_map(folder)))
        return false;
    uint64_t id = folder_new_id();
    struct file_name name = folder_mapping_name(job ? job : id, id);
    size_t size = round_up(sizeof(struct header), (size_t)getpagesize());
    size_t first = smaller(FIRST_SEGMENT, mapping.capacity);
    struct header *header = map_locked(folder, name.text, O_CREAT | O_EXCL, LOCK_ALIVE, first);
    if (!header || !reserve((char *)header, size, NEED_COUNTS)) {
        if (header)
            munmap(header, first);
        unlinkat(folder, name.text, 0);
        mapping.ledger->refused++;
        mapping_abandon();
        return false;
    }
    header->segments[0] = (struct segment){.address = (char *)header, .size = first};
    header->segment_count = mapping.segments = 1;
    header->extent = size;
    header->card.id = id;
    header->card.job = job ? job : id;
    header->card.reserved = size;
    mapping.scrap = (char *)(header + 1);
    mapping.scrap_size = size - sizeof *header;
    mapping.header = header;
    mapping_drop_heirloom();
    if (job)
        mapping.heirloom = map_locked(folder, name.text, 0, LOCK_HEIRS, sizeof *mapping.heirloom);
    return true;
}

void mapping_drop_heirloom(void)
{
    struct card *heirloom = mapping.heirloom;
    mapping.heirloom = NULL;
    if (heirloom)
        munmap(heirloom, sizeof *heirloom);
}

void mapping_abandon(void)
{
    struct header *header = mapping.header;
    for (uint32_t count = header ? mapping.segments : 0; count--;)
        munmap(header->segments[count].address, header->segments[count].size);
    ledger_unmap(mapping.ledger);
    mapping.header = NULL;
    mapping.ledger = NULL;
    mapping.spare_blocks = NULL;
}
