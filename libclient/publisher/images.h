/* Which file lies where in a process, and how to unwind its functions. */
#ifndef PUBLISHER_IMAGES_H
#define PUBLISHER_IMAGES_H

#include <limits.h>

#include "transport/folder.h"
#include "transport/libraries.h"

#define RULES_KEPT 2048

/* An ELF file, shared by all the processes that have it. */
struct image {
    struct image *next;
    uint32_t users;
    uint64_t stamp;
    uint64_t inode;
    Elf *elf;
    Dwarf_CFI *cfi; /* may be NULL */
    uint64_t end;   /* of its addresses */
    struct {
        uint64_t address;
        Dwarf_Frame *frame;
    } rules[RULES_KEPT];
};

/* Executable memory. */
struct region {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    char *path; /* "" if it has no file */
    bool opened;
    struct image *image; /* NULL if it cannot be read */
    uint64_t bias;       /* added to the file's addresses */
    uint64_t checked;    /* in which pass */
    bool replaced;
    uint32_t code; /* 0 until it has been given one */
};

struct images {
    const struct card *card;
    struct region *regions;
    uint32_t count;
    uint64_t pass;
    int64_t read_at;
    bool stale;
};

/* Reads the process's memory map. Changes nothing and returns false if that does not have the
 * card's file in it: the process has ended, or the pid means another here. */
bool images_read(struct images *images);
void images_clear(struct images *images);

/* Samples from here on may be of libraries that have been loaded since. */
void images_begin_pass(struct images *images);

/* NULL if nothing is known to have been there. Valid until the next call. */
struct region *images_find_code(struct images *images, uint64_t address);
struct region *images_find_data(struct images *images, uint64_t address);

/* By an address in the file. NULL if it has none. */
Dwarf_Frame *image_rules(struct image *image, uint64_t address);

#endif
