/*
 * What the client offers its own GPU modules. It changes with every release. Like the macros, no
 * call fails or changes errno.
 *
 * It is a table because a process may hold two copies of the client, one linked statically and one
 * preloaded. Launches and NVTX ranges must go to the copy that has the program's zones.
 */
#ifndef LIBCLIENT_BACKEND_H
#define LIBCLIENT_BACKEND_H

#include "libclient/layout.h"

/* Memory that another CPU has read is slow to write, and the driver's next fence would wait for
 * that. Asked for a launch ahead, it comes in the driver's own time. */
static inline void prefetch_for_writing(const void *start, size_t size)
{
    for (const char *line = start; line < (const char *)start + size; line += 64) {
#ifdef __x86_64__
        __asm__("prefetchw (%0)" : : "r"(line));
#else
        __builtin_prefetch(line, 1);
#endif
    }
}

/* Writes a submission straight into the thread's ring, unless that needs the client's attention. */
static inline bool backend_try_submit(struct zt_track *track, uint64_t ticks,
                                      const uint64_t field[SUBMIT_FIELDS])
{
    struct zt_block *block = track->block;
    size_t size = record_words(SUBMIT_FIELDS, 0);
    if (!ZT_LOAD_(track->watched) || block->used + size > track->word_limit)
        return false;
    uint64_t *word = block->words + block->used;
    word[0] = ticks << 16 | (TAG_RECORD + RECORD_GPU_SUBMIT);
    word[1] = SUBMIT_FIELDS;
    for (int i = 0; i < SUBMIT_FIELDS; i++)
        word[2 + i] = field[i];
    /* Pairs with the publisher's acquiring load of `used`. */
    __atomic_store_n(&block->used, block->used + size, __ATOMIC_RELEASE);
    prefetch_for_writing(word + size + 7, 128);
    return true;
}

typedef const void *nvtx_exports(uint32_t table);

/* What the Vulkan layer does for ZT_VK_BEGIN and ZT_VK_END. With no name, it ends a zone. */
typedef void vulkan_zone(void *command_buffer, const char *name);

struct backend {
    const char *version;
    uint32_t (*site)(enum site_kind kind, const char *name, const char *file, uint32_t line);
    uint32_t (*known_site)(enum site_kind kind, const char *name, const char *file,
                           uint32_t line); /* or 0 */
    const char *(*site_name)(uint32_t site);
    zt_zone (*begin)(uint32_t site);
    void (*end)(zt_zone zone);
    void (*value)(double value); /* as ZT_VALUE */
    void (*record)(enum record_kind kind, const uint64_t *field, size_t fields, const void *text,
                   size_t length);

    /* Gives the calling thread a track, and returns where its pointer to that is kept. */
    struct zt_track *const *(*current)(void);

    /* As in allocations.h. */
    void (*allocated)(uint32_t pool, uint64_t address, uint64_t size, uint32_t own_zones);
    void (*freed)(uint32_t pool, uint64_t address);

    /* Adds calls that have no record. */
    void (*count)(uint32_t site, uint64_t calls);
    void (*lose)(uint64_t events);

    /* Those in force. Returns whether anybody is watching. */
    bool (*settings)(struct settings *settings);

    /* Takes the fields from STATUS_GPU_STATE on, and nanoseconds to add to the overhead. Of several
     * APIs, the first speaks for all. */
    void (*status)(enum gpu_api api, const uint32_t field[GPU_STATUS_FIELDS], uint64_t cost);

    /* Tells viewers why something is not being recorded. */
    void (*notice)(const char *text);
    int (*attach_nvtx)(nvtx_exports *exports);
    vulkan_zone *_Atomic *vulkan_zone;
};

/* The table that modules are to use. An `offer` of the same version becomes that, if it comes
 * before any module has asked. */
ZT_API_ const struct backend *zt_backend(const struct backend *offer);

/* Where this copy was loaded from, if it is the shared library; else NULL. */
const char *backend_shared_path(void);

/* Offers this copy's table to the shared library, if that is another copy. */
void backend_offer(void);

/* What a module exports, for a client that loads it into a program that is already running. */
#define MODULE_START "zonetop_module_start"
typedef void module_start(const struct backend *backend);

#endif
