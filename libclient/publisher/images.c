#include "libclient/publisher/images.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "libclient/publisher/feed.h"
#include "transport/stamp.h"

#define REREAD_INTERVAL (5 * MILLISECOND)
#define VDSO "[vdso]"

static struct image *all_images;

static void release_image(struct image *image)
{
    if (!image || --image->users)
        return;
    struct image **link = &all_images;
    while (*link != image)
        link = &(*link)->next;
    *link = image->next;
    for (int i = 0; i < RULES_KEPT; i++)
        free(image->rules[i].frame);
    if (image->cfi)
        libraries.dwarf_cfi_end(image->cfi);
    libraries.elf_end(image->elf);
    free(image);
}

/* Without a file, it is the vDSO, which is the same in every process. */
static struct image *hold_image(int file, const struct stat *status, size_t size)
{
    struct image *image = all_images;
    while (image && (image->inode != status->st_ino || image->stamp != file_stamp(status)))
        image = image->next;
    if (!image && (image = calloc(1, sizeof *image))) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        image->elf = file < 0 ? libraries.elf_memory((char *)getauxval(AT_SYSINFO_EHDR), size)
                              : libraries.elf_begin(file, ELF_C_READ_MMAP, NULL);
        image->cfi = image->elf ? libraries.dwarf_getcfi_elf(image->elf) : NULL;
        if (image->elf && file >= 0)
            libraries.elf_cntl(image->elf, ELF_C_FDDONE);
        image->inode = status->st_ino;
        image->stamp = file_stamp(status);
        image->next = all_images;
        all_images = image;
    }
    if (image)
        image->users++;
    return image;
}

static bool find_bias(struct region *region)
{
    struct image *image = region->image;
    size_t count = 0;
    bool found = false;
    GElf_Phdr part;
    if (image->elf)
        libraries.elf_getphdrnum(image->elf, &count);
    for (size_t i = 0; i < count && libraries.gelf_getphdr(image->elf, (int)i, &part); i++) {
        if (part.p_type != PT_LOAD)
            continue;
        image->end = part.p_vaddr + part.p_memsz;
        if (part.p_flags & PF_X && region->offset + (region->end - region->start) > part.p_offset &&
            region->offset < part.p_offset + part.p_filesz) {
            region->bias = region->start - region->offset - (part.p_vaddr - part.p_offset);
            found = true;
        }
    }
    return found;
}

/* The path may by now lead to another file, as after an upgrade. The program itself is still there.
 */
static int open_file(pid_t pid, const struct region *region, struct stat *status)
{
    char paths[3][PATH_MAX + 32];
    snprintf(paths[0], sizeof paths[0], "%s", region->path);
    snprintf(paths[1], sizeof paths[1], "/proc/%d/root%s", pid, region->path);
    snprintf(paths[2], sizeof paths[2], "/proc/%d/exe", pid);
    for (int i = 0; i < 3; i++) {
        if (stat(paths[i], status) == 0 && S_ISREG(status->st_mode) &&
            status->st_ino == region->inode)
            return open(paths[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    return -1;
}

static struct region *open_region(const struct images *images, struct region *region)
{
    if (region->opened || libraries_load_dw())
        return region;
    region->opened = true;
    struct stat status = {0};
    int file = *region->path == '/' ? open_file(images->card->pid, region, &status) : -1;
    if (file >= 0 || strcmp(region->path, VDSO) == 0)
        region->image = hold_image(file, &status, region->end - region->start);
    if (file >= 0)
        close(file);
    if (region->image && !find_bias(region)) {
        release_image(region->image);
        region->image = NULL;
    }
    return region;
}

static struct region *search(const struct images *images, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = images->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (images->regions[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < images->count && images->regions[low].start <= address ? &images->regions[low]
                                                                        : NULL;
}

void images_clear(struct images *images)
{
    for (struct region *region = images->regions; region < images->regions + images->count;
         region++) {
        release_image(region->image);
        free(region->path);
    }
    free(images->regions);
    images->regions = NULL;
    images->count = 0;
}

/* What is known of regions that have not changed. */
static void take_over(struct images *fresh, struct images *images)
{
    for (struct region *region = fresh->regions; region < fresh->regions + fresh->count; region++) {
        struct region *old = search(images, region->start);
        if (!old || old->start != region->start || old->offset != region->offset ||
            old->inode != region->inode || strcmp(old->path, region->path) != 0)
            continue;
        region->opened = old->opened;
        region->bias = old->bias;
        region->code = old->code;
        region->image = old->image;
        old->image = NULL;
    }
}

bool images_read(struct images *images)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/maps", images->card->pid);
    images->read_at = clock_now();
    images->stale = false;
    FILE *file = fopen(path, "re");
    struct file_name own = folder_mapping_name(images->card->job, images->card->id);
    struct images fresh = *images;
    fresh.regions = NULL;
    fresh.count = 0;
    uint32_t room = 0;
    bool ours = false;
    char *line = NULL;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        struct region region = {.checked = images->pass};
        char mode[5];
        int name = 0;
        ours = ours || strstr(line, own.text);
        if (!strstr(line, "xp ") && !strstr(line, "xs "))
            continue;
        /* NOLINTNEXTLINE(cert-err34-c): the kernel's own numbers */
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                   &region.start, &region.end, mode, &region.offset, &region.inode, &name) == 5 &&
            mode[2] == 'x' && widen(&fresh.regions, &room, fresh.count + 1, sizeof region) &&
            (region.path = strndup(line + name, strcspn(line + name, "\n"))))
            fresh.regions[fresh.count++] = region;
    }
    free(line);
    if (file)
        fclose(file);
    if (ours)
        take_over(&fresh, images);
    images_clear(ours ? images : &fresh);
    if (ours)
        *images = fresh;
    return ours;
}

void images_begin_pass(struct images *images)
{
    images->pass++;
    if (images->stale)
        images_read(images);
}

/* Another library may have taken its place, and then a sample could be of either. */
static bool still_there(struct images *images, struct region *region)
{
    if (region->checked == images->pass || *region->path != '/')
        return !region->replaced;
    region->checked = images->pass;
    char path[80];
    char target[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, images->card->pid,
             region->start, region->end);
    ssize_t length = readlink(path, target, sizeof target);
    region->replaced = length > 0 && strncmp(target, region->path, (size_t)length) != 0;
    images->stale |=
        region->replaced || (length < 0 && clock_now() - images->read_at > 4 * REREAD_INTERVAL);
    return !region->replaced;
}

struct region *images_find_code(struct images *images, uint64_t address)
{
    struct region *region = search(images, address);
    if (!region && clock_now() - images->read_at > REREAD_INTERVAL && images_read(images))
        region = search(images, address);
    return region && still_there(images, region) ? open_region(images, region) : NULL;
}

/* A file's variables lie after its code. */
struct region *images_find_data(struct images *images, uint64_t address)
{
    for (struct region *region = images->regions + images->count; region-- > images->regions;)
        if (region->start <= address && *region->path == '/')
            return open_region(images, region)->image && address - region->bias < region->image->end
                       ? region
                       : NULL;
    return NULL;
}

Dwarf_Frame *image_rules(struct image *image, uint64_t address)
{
    __typeof__(&*image->rules) kept =
        &image->rules[address * UINT64_C(0x9e3779b97f4a7c15) >> 40 & (RULES_KEPT - 1)];
    if (kept->address != address) {
        free(kept->frame);
        kept->address = address;
        if (!image->cfi || libraries.dwarf_cfi_addrframe(image->cfi, address, &kept->frame))
            kept->frame = NULL;
    }
    return kept->frame;
}
