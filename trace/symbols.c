/* libdw searches symbols one by one, and misses the units of compilers that write no index of
 * addresses. So both are sorted here. */
#include "trace/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <string.h>

#include "transport/events.h"
#include "transport/stamp.h"

#define SCOPE_LIMIT 48
#define NESTING_LIMIT 200

struct extent {
    uint64_t start;
    uint64_t end;
    const char *name; /* of a symbol */
    bool variable;
    int merit; /* among a symbol's aliases */
    Dwarf_Die unit;
};

struct symbols {
    Dwfl *session;
    Dwfl_Module *module;
    GArray *named;
    GArray *units; /* NULL until they are needed */
    Dwarf_Addr bias;
};

static int compare(const void *left, const void *right)
{
    const struct extent *a = left;
    const struct extent *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : a->merit - b->merit;
}

static const struct extent *search(const GArray *extents, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = extents->len; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (g_array_index(extents, struct extent, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct extent *found = low ? &g_array_index(extents, struct extent, low - 1) : NULL;
    return found && address < found->end ? found : NULL;
}

/* One without a size is left out: in a stripped file, the nearest name is usually the wrong one. */
static void read_symbols(struct symbols *symbols)
{
    for (int i = dwfl_module_getsymtab(symbols->module); i-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(symbols->module, i, &symbol, &address, &section, NULL, NULL);
        int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_NOTYPE;
        if ((type != STT_FUNC && type != STT_OBJECT) || !symbol.st_size || section == SHN_UNDEF)
            continue;
        struct extent extent = {address,
                                address + symbol.st_size,
                                name,
                                type == STT_OBJECT,
                                4 * (GELF_ST_BIND(symbol.st_info) != STB_LOCAL) -
                                    (int)strspn(name, "_"),
                                {0}};
        g_array_append_val(symbols->named, extent);
    }
    g_array_sort(symbols->named, compare);
}

struct symbols *symbols_open(const char *path, uint64_t stamp, uint32_t pid)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    g_autofree char *rooted = g_strdup_printf("/proc/%u/root%s", pid, path);
    g_autofree char *program = g_strdup_printf("/proc/%u/exe", pid);
    const char *const *tried = (const char *[]){path, rooted, program, NULL};
    for (struct stat status; *tried && (stat(*tried, &status) || !S_ISREG(status.st_mode) ||
                                        file_stamp(&status) != stamp);)
        tried++;
    Dwfl *session = *tried ? dwfl_begin(&callbacks) : NULL;
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, *tried, -1, 0, true) : NULL;
    if (!module) {
        dwfl_end(session);
        return NULL;
    }
    dwfl_report_end(session, NULL, NULL);
    struct symbols *symbols = g_new(struct symbols, 1);
    *symbols = (struct symbols){session, module, g_array_new(false, false, sizeof(struct extent)),
                                NULL, 0};
    read_symbols(symbols);
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    dwfl_end(symbols->session);
    g_array_unref(symbols->named);
    g_clear_pointer(&symbols->units, g_array_unref);
    g_free(symbols);
}

static void read_units(struct symbols *symbols)
{
    symbols->units = g_array_new(false, false, sizeof(struct extent));
    for (Dwarf_Die *unit = NULL;
         (unit = dwfl_module_nextcu(symbols->module, unit, &symbols->bias));) {
        struct extent extent = {.unit = *unit};
        Dwarf_Addr base;
        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(unit, at, &base, &extent.start, &extent.end)) > 0;)
            if (extent.start && extent.start < extent.end)
                g_array_append_val(symbols->units, extent);
    }
    g_array_sort(symbols->units, compare);
}

/* Adds the inlined calls that the address is in, outermost first. Returns whether it is in any
 * child. */
static bool find_inlined(Dwarf_Die *parent, Dwarf_Addr address, GArray *calls, int nesting)
{
    Dwarf_Die child;
    for (int end = nesting == NESTING_LIMIT || dwarf_child(parent, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
                    tag == DW_TAG_lexical_block;
        if (code && dwarf_haspc(&child, address) > 0) {
            if (tag == DW_TAG_inlined_subroutine && calls->len < SCOPE_LIMIT)
                g_array_append_val(calls, child);
            find_inlined(&child, address, calls, nesting + 1);
            return true;
        }
        if (tag == DW_TAG_namespace && find_inlined(&child, address, calls, nesting + 1))
            return true;
    }
    return false;
}

static const char *function_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    name = name && g_str_has_prefix(name, "_Z")
               ? name
               : dwarf_formstring(dwarf_attr_integrate(die, DW_AT_name, &attribute));
    return name && *name ? name : "[inlined]";
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static void append(GString *text, const char *name, size_t length, const char *file, uint64_t line)
{
    g_string_append_len(g_string_append_c(text, '\0'), name, (gssize)MIN(length, TEXT_LIMIT / 8));
    g_string_append_len(g_string_append_c(text, '\0'), file ? file : "",
                        (gssize)(file ? strnlen(file, FILE_LIMIT / 2) : 0));
    g_string_append_printf(g_string_append_c(text, '\0'), "%" PRIu64, line);
}

/* Without a version, or what the compiler adds for a clone or a cold part. Go's names have dots of
 * their own. */
static size_t plain_length(const char *name)
{
    static const char *const marks[] = {"@",           ".cold",      ".part.", ".isra.",
                                        ".constprop.", ".lto_priv.", ".llvm."};
    size_t length = strlen(name);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const char *found = strstr(name, marks[i]);
        length = found && found > name ? MIN(length, (size_t)(found - name)) : length;
    }
    return length;
}

void symbols_describe(struct symbols *symbols, uint64_t address, bool quickly, GString *text)
{
    const struct extent *symbol = search(symbols->named, address);
    if (!symbol)
        return;
    if (symbol->variable) {
        g_autofree char *name = g_strdup_printf(address > symbol->start ? "%s+%" PRIu64 : "%s",
                                                symbol->name, address - symbol->start);
        append(text, name, strlen(name), NULL, 0);
        return;
    }
    if (!symbols->units && !quickly)
        read_units(symbols);
    const struct extent *extent = quickly ? NULL : search(symbols->units, address - symbols->bias);
    const char *file = NULL;
    int line = 0;
    if (extent) {
        Dwarf_Die unit = extent->unit;
        Dwarf_Files *files = NULL;
        Dwarf_Line *found = dwarf_getsrc_die(&unit, address - symbols->bias);
        file = dwarf_linesrc(found, NULL, NULL);
        dwarf_lineno(found, &line);
        dwarf_getsrcfiles(&unit, &files, NULL);
        g_autoptr(GArray) calls = g_array_new(false, false, sizeof(Dwarf_Die));
        find_inlined(&unit, address - symbols->bias, calls, 0);
        for (uint32_t i = calls->len; i--;) {
            Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);
            append(text, function_name(call), strlen(function_name(call)), file, (uint64_t)line);
            file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL);
            line = (int)number_of(call, DW_AT_call_line);
        }
    }
    append(text, symbol->name, plain_length(symbol->name), file, (uint64_t)line);
}
