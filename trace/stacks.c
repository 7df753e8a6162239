#include "trace/stacks.h"

#include <stdlib.h>
#include <string.h>

#include "trace/demangle.h"
#include "trace/tables.h"

#define INLINED_LIMIT 64

static uint32_t or_other(uint32_t name)
{
    return name == NONE ? NAME_OTHER : name;
}

static uint32_t add_spot(struct trace *trace, struct spot spot)
{
    struct stacks *stacks = &trace->stacks;
    const struct unit *unit = stacks_unit_at(stacks, spot.unit);
    bool python = unit->kind == CODE_PYTHON;
    struct line line = {unit->function, python ? unit->file : NONE,
                        python ? (uint32_t)spot.offset : 0};
    spot.first_line = stacks->lines->len;
    spot.line_count = 1;
    g_array_append_val(stacks->lines, line);
    return interned_add(&stacks->spots, &spot);
}

void stacks_init(struct trace *trace)
{
    static const char *const marks[CODE_FIRST] = {[CODE_UNKNOWN] = "[unknown]",
                                                  [CODE_CUT] = "[truncated]",
                                                  [CODE_LOST] = "[lost]",
                                                  [CODE_KERNEL] = "[kernel]"};
    trace->stacks = (struct stacks){.units = INTERNED(struct unit, kind),
                                    .spots = INTERNED(struct spot, first_line),
                                    .nodes = interned_new(sizeof(struct node), sizeof(struct node)),
                                    .lines = g_array_new(false, false, sizeof(struct line))};
    for (uint32_t code = 0; code < CODE_FIRST; code++) {
        uint32_t name = or_other(tables_name(trace, SITE_FUNCTION, marks[code], ""));
        interned_add(&trace->stacks.units,
                     &(struct unit){.stamp = code, .file = name, .function = name});
        interned_add(&trace->stacks.nodes,
                     &(struct node){NONE, add_spot(trace, (struct spot){.unit = code})});
    }
}

void stacks_clear(struct stacks *stacks)
{
    interned_clear(&stacks->units);
    interned_clear(&stacks->spots);
    interned_clear(&stacks->nodes);
    g_array_unref(stacks->lines);
}

void stacks_archive(struct archive *archive, struct stacks *stacks, struct sizes *sizes)
{
    interned_archive(archive, &stacks->units);
    interned_archive(archive, &stacks->spots);
    interned_archive(archive, &stacks->nodes);
    archive_array(archive, stacks->lines);
    sizes->units = stacks->units.items->len;
    sizes->spots = stacks->spots.items->len;
    sizes->nodes = stacks->nodes.items->len;
    archive_require(archive, MIN(sizes->units, MIN(sizes->spots, sizes->nodes)) >= CODE_FIRST);
    EACH_ITEM(stacks->units.items, struct unit, unit)
        archive_require(archive, unit->file < sizes->names && unit->function < sizes->names);
    EACH_ITEM(stacks->spots.items, struct spot, spot)
        archive_require(archive,
                        spot->unit < sizes->units && spot->line_count - 1 < INLINED_LIMIT &&
                            (uint64_t)spot->first_line + spot->line_count <= stacks->lines->len);
    EACH_ITEM(stacks->lines, struct line, line)
        archive_require(archive,
                        line->function < sizes->names && index_or_none(line->file, sizes->names));
    for (uint32_t index = 0; index < sizes->nodes; index++)
        archive_require(archive, index_or_none(stacks_node_at(stacks, index)->caller, index) &&
                                     stacks_node_at(stacks, index)->spot < sizes->spots);
}

static struct unit describe_file(struct trace *trace, const char *path, uint64_t stamp)
{
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *mark = *base == '[' ? g_strdup(base) : g_strconcat("[", base, "]", NULL);
    return (struct unit){.stamp = stamp,
                         .file = or_other(tables_name(trace, SITE_LABEL, path, "")),
                         .function = or_other(tables_name(trace, SITE_FUNCTION, mark, path))};
}

void stacks_add_code(struct trace *trace, struct source *source, const struct record *record)
{
    uint64_t id = record->field[CODE_ID];
    if (id < CODE_FIRST || id >= CODE_ID_LIMIT || record->field[CODE_KIND] > CODE_PYTHON)
        return;
    g_autofree char *text = record_text(record);
    g_autofree char *file = record_part(record, 1);
    struct unit unit =
        record->field[CODE_KIND] == CODE_PYTHON
            ? (struct unit){.file = or_other(tables_name(trace, SITE_LABEL, file, "")),
                            .function = or_other(tables_name(trace, SITE_FUNCTION, text, file))}
            : describe_file(trace, text, record->field[CODE_STAMP]);
    unit.kind = (uint32_t)record->field[CODE_KIND];
    unit.pid = (uint32_t)trace_process(trace, source->is.process)->is.pid;
    uint32_t index = tables_intern(trace, &trace->stacks.units, &unit);
    if (id >= source->codes->len) {
        trace->table_bytes += (id + 1 - source->codes->len) * sizeof index;
        g_array_set_size(source->codes, (guint)id + 1);
    }
    g_array_index(source->codes, uint32_t, id) = index == NONE ? CODE_UNKNOWN : index;
}

static uint32_t find_function(struct trace *trace, const char *symbol, const char *path)
{
    g_autofree char *text = demangle(symbol);
    uint32_t name = tables_name(trace, SITE_FUNCTION, text, path);
    if (name != NONE)
        trace_name(trace, name)->is.demangled |= strcmp(symbol, text) != 0;
    return or_other(name);
}

void stacks_add_symbol(struct trace *trace, const struct record *record)
{
    struct stacks *stacks = &trace->stacks;
    g_autofree char *path = record_text(record);
    struct unit unit = describe_file(trace, path, record->field[SYMBOL_STAMP]);
    uint32_t index =
        interned_find(&stacks->spots, &(struct spot){.offset = record->field[SYMBOL_ADDRESS],
                                                     .unit = interned_find(&stacks->units, &unit)});
    uint32_t first = stacks->lines->len;
    if (index == NONE ||
        stacks_line_at(stacks, stacks_spot_at(stacks, index)->first_line)->function !=
            unit.function ||
        trace->is.crowded)
        return;
    for (int part = 1; part < 3 * INLINED_LIMIT; part += 3) {
        g_autofree char *symbol = record_part(record, part);
        g_autofree char *file = record_part(record, part + 1);
        g_autofree char *number = record_part(record, part + 2);
        if (!*symbol)
            break;
        struct line line = {find_function(trace, symbol, path),
                            *file ? tables_name(trace, SITE_LABEL, file, "") : NONE,
                            (uint32_t)strtoul(number, NULL, 10)};
        g_array_append_val(stacks->lines, line);
        trace->table_bytes += sizeof line;
        stacks_spot_at(stacks, index)->first_line = first;
        stacks_spot_at(stacks, index)->line_count = stacks->lines->len - first;
    }
}

uint32_t stacks_spot(struct trace *trace, const struct source *source, uint64_t field)
{
    uint32_t code = spot_code(field);
    uint32_t unit = code < CODE_FIRST           ? code
                    : code < source->codes->len ? g_array_index(source->codes, uint32_t, code)
                                                : CODE_UNKNOWN;
    if (unit < CODE_FIRST)
        return unit;
    struct spot spot = {.offset = spot_offset(field), .unit = unit};
    uint32_t index = interned_find(&trace->stacks.spots, &spot);
    return index != NONE                                                 ? index
           : tables_room(trace, 2 * (sizeof spot + sizeof(struct line))) ? add_spot(trace, spot)
                                                                         : CODE_UNKNOWN;
}

uint32_t stacks_node(struct trace *trace, const struct source *source, const struct record *record)
{
    uint32_t node = NONE;
    for (size_t i = MIN(record->length / sizeof(uint64_t), SPOT_LIMIT); i--;) {
        uint64_t field;
        memcpy(&field, record->text + i * sizeof field, sizeof field);
        if ((node = tables_intern(trace, &trace->stacks.nodes,
                                  &(struct node){node, stacks_spot(trace, source, field)})) == NONE)
            break;
    }
    return node == NONE ? CODE_LOST : node;
}

const struct line *stacks_climb(const struct stacks *stacks, struct climb *climb)
{
    if (climb->node == NONE)
        return NULL;
    const struct node *node = stacks_node_at(stacks, climb->node);
    const struct spot *spot = stacks_spot_at(stacks, node->spot);
    const struct line *line = stacks_line_at(stacks, spot->first_line + climb->inlined);
    climb->unit = stacks_unit_at(stacks, spot->unit);
    if (++climb->inlined >= spot->line_count)
        *climb = (struct climb){node->caller, 0, climb->unit};
    return line;
}

static bool is_users(const struct trace *trace, const struct unit *unit, const struct line *line)
{
    const char *file = line->file == NONE ? "" : trace_name(trace, line->file)->text;
    if (unit->kind == CODE_PYTHON)
        return !strstr(file, "/lib/python3") && !strstr(file, "/lib64/python3") &&
               !strstr(file, "-packages/") && !g_str_has_prefix(file, "<frozen");
    return unit->kind == CODE_PROGRAM && !g_str_has_prefix(file, "/usr/include/") &&
           strcmp(trace_name(trace, line->function)->text, "_start") != 0;
}

static bool is_libc(const struct trace *trace, const struct unit *unit)
{
    const char *path = trace_name(trace, unit->file)->text;
    return strstr(path, "/libc.so") || strstr(path, "/libc-2.") || strstr(path, "/libpthread");
}

const struct line *stacks_blame(const struct trace *trace, uint32_t node, uint32_t *callee)
{
    struct climb climb = {.node = node};
    const struct line *innermost = NULL;
    const struct line *python = NULL;
    const struct line *library = NULL;
    *callee = NONE;
    for (const struct line *line; (line = stacks_climb(&trace->stacks, &climb));) {
        if (is_users(trace, climb.unit, line))
            return line;
        innermost = innermost ? innermost : line;
        if (!library && climb.unit->stamp >= CODE_FIRST && !is_libc(trace, climb.unit))
            library = line;
        python = python || climb.unit->kind != CODE_PYTHON ? python : line;
        *callee = climb.unit->kind == CODE_PYTHON || !stacks_is_mark(trace, line->function)
                      ? line->function
                      : *callee;
    }
    *callee = NONE;
    return python ? python : library ? library : innermost;
}

char *stacks_place(const struct trace *trace, const struct line *line)
{
    if (line->file == NONE)
        return g_strdup("");
    const char *file = trace_name(trace, line->file)->text;
    return line->number ? g_strdup_printf("%s:%u", file, line->number) : g_strdup(file);
}

bool stacks_is_mark(const struct trace *trace, uint32_t function)
{
    return *trace_name(trace, function)->text == '[' || function == NAME_OTHER;
}
