#include "gpu/cuda/redirect.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers. */

struct change {
    const char *symbol;
    uintptr_t replacement;
    ElfW(Sym) * definition;
    bool imported;
};

/* How the page of an address is mapped, or 0 if it is not the object's. */
static int protection(const struct dl_phdr_info *object, uintptr_t address, uintptr_t page)
{
    int found = 0;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        uintptr_t start = object->dlpi_addr + part->p_vaddr;
        uintptr_t end = start + part->p_memsz;
        if (part->p_type == PT_GNU_RELRO && address >= start && address < (end & -page))
            return PROT_READ;
        if (part->p_type == PT_LOAD && address >= start && address < end)
            found = PROT_READ | (part->p_flags & PF_W ? PROT_WRITE : 0) |
                    (part->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return found;
}

static void overwrite(const struct dl_phdr_info *object, uintptr_t address, uintptr_t value)
{
    uintptr_t page = (uintptr_t)getpagesize();
    int before = protection(object, address, page);
    if (!before || mprotect((void *)(address & -page), page, before | PROT_WRITE))
        return;
    __atomic_store_n((uintptr_t *)address, value, __ATOMIC_RELEASE);
    mprotect((void *)(address & -page), page, before);
}

static int visit(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct change *change = data;
    overwrite(object, (uintptr_t)&change->definition->st_value,
              change->replacement - object->dlpi_addr);

    /* glibc has made the addresses in these entries absolute. */
    uintptr_t entries[DT_NUM] = {0};
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        for (const ElfW(Dyn) *entry = (void *)(object->dlpi_addr + part->p_vaddr);
             part->p_type == PT_DYNAMIC && part->p_flags & PF_W && entry->d_tag != DT_NULL; entry++)
            if ((uint64_t)entry->d_tag < DT_NUM)
                entries[entry->d_tag] = entry->d_un.d_val;

    static const int tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    for (int table = 0; table < 2; table++) {
        const ElfW(Rela) *relocations = (void *)entries[tables[table][0]];
        for (size_t i = 0; relocations && i < entries[tables[table][1]] / sizeof *relocations;
             i++) {
            size_t index = ELF64_R_SYM(relocations[i].r_info);
            const ElfW(Sym) *symbol = (const ElfW(Sym) *)entries[DT_SYMTAB] + index;
            if (!index || symbol->st_shndx != SHN_UNDEF || relocations[i].r_addend ||
                strcmp((const char *)entries[DT_STRTAB] + symbol->st_name, change->symbol) != 0)
                continue;
            overwrite(object, object->dlpi_addr + relocations[i].r_offset, change->replacement);
            change->imported = true;
        }
    }
    return 0;
}

/* NOLINTEND(performance-no-int-to-ptr) */

bool redirect(const char *symbol, void *original, void *replacement)
{
    struct change change = {.symbol = symbol, .replacement = (uintptr_t)replacement};
    Dl_info library;
    if (dladdr1(original, &library, (void **)&change.definition, RTLD_DL_SYMENT) &&
        change.definition)
        dl_iterate_phdr(visit, &change);
    return change.imported;
}
