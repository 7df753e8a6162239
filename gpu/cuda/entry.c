#include "gpu/cuda/entry.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

#define STUB_SIZE 96

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker names the ends of the section. */
extern __attribute__((visibility("hidden"))) const struct hook __start_cuda_hooks[],
    __stop_cuda_hooks[];
/* NOLINTEND(bugprone-reserved-identifier) */

struct candidate {
    const void *function;
    void **slot;
    bool sound;
};

static bool lies_in(const struct dl_phdr_info *object, const void *address, uint32_t type,
                    uint32_t flags)
{
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == type && (part->p_flags & flags) == flags &&
            (uintptr_t)address - (object->dlpi_addr + part->p_vaddr) < part->p_memsz)
            return true;
    return false;
}

/* The slot must be writable data of the function's own library, and point to code in it. */
static int check(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct candidate *candidate = data;
    if (!lies_in(object, candidate->function, PT_LOAD, PF_X))
        return 0;
    candidate->sound = (uintptr_t)candidate->slot % sizeof(void *) == 0 &&
                       lies_in(object, candidate->slot, PT_LOAD, PF_W) &&
                       !lies_in(object, candidate->slot, PT_GNU_RELRO, 0) &&
                       lies_in(object, *candidate->slot, PT_LOAD, PF_X);
    return 1;
}

/* The stub compares the driver's state with a mark for "shut down", then calls or jumps through the
 * slot, addressed from the instruction pointer. */
void **entry_find(const void *function)
{
#ifdef __x86_64__
    static const uint8_t mark[] = {0x00, 0xba, 0x1c, 0x32};
    const uint8_t *end = (const uint8_t *)function + STUB_SIZE;
    for (const uint8_t *at = memmem(function, STUB_SIZE / 2, mark, sizeof mark); at && at < end;
         at++) {
        if (at[0] != 0xff || (at[1] != 0x15 && at[1] != 0x25))
            continue;
        int32_t offset;
        memcpy(&offset, at + 2, sizeof offset);
        struct candidate candidate = {.function = function, .slot = (void **)(at + 6 + offset)};
        dl_iterate_phdr(check, &candidate);
        if (candidate.sound)
            return candidate.slot;
    }
#else
    (void)function;
    (void)check;
#endif
    return NULL;
}

bool entry_hook_all(void *driver)
{
    size_t count = (size_t)(__stop_cuda_hooks - __start_cuda_hooks);
    void **slots[count];
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(driver, __start_cuda_hooks[i].symbol);
        slots[i] = function ? entry_find(function) : NULL;
        if (function && !slots[i])
            return false;
        for (size_t other = 0; slots[i] && other < i; other++)
            if (slots[other] == slots[i])
                return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!slots[i])
            continue;
        *__start_cuda_hooks[i].original = *slots[i];
        __atomic_store_n(slots[i], __start_cuda_hooks[i].replacement, __ATOMIC_RELEASE);
    }
    dlerror();
    return true;
}
