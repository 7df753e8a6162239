/*
 * pprof's profile.proto. The elements of repeated fields may come in any order among the others, so
 * each string, mapping, function and location is written when it is first needed.
 */
#include <string.h>

#include "tui/export.h"

/* The schema's field numbers. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,

    ANY_ID = 1,
    VALUE_TYPE = 1,
    VALUE_UNIT,
    STACK_LOCATION = 1,
    STACK_VALUE,
    STACK_LABEL,
    LABEL_KEY = 1,
    LABEL_TEXT,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_INLINED = 10,
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS,
    LOCATION_LINE,
    LINE_FUNCTION = 1,
    LINE_NUMBER,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4
};

#define WIRE_BYTES 2

struct writer {
    GString *out;
    const struct trace *trace;
    GHashTable *strings;
    struct interned mappings;  /* units */
    struct interned locations; /* spots */
    struct interned functions; /* lines, by function and file */
};

static void put_varint(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static void put_number(GString *out, uint64_t field, uint64_t value)
{
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Takes `message`. */
static void put_message(GString *out, uint64_t field, GString *message)
{
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, message->len);
    g_string_append_len(out, message->str, (gssize)message->len);
    g_string_free(message, true);
}

static GString *pair(uint64_t first_field, uint64_t first, uint64_t second_field, uint64_t second)
{
    GString *message = g_string_new(NULL);
    put_number(message, first_field, first);
    put_number(message, second_field, second);
    return message;
}

static uint64_t string_id(struct writer *writer, const char *text)
{
    void *known;
    if (g_hash_table_lookup_extended(writer->strings, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t id = g_hash_table_size(writer->strings);
    g_hash_table_insert(writer->strings, g_strdup(text), GUINT_TO_POINTER(id));
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    put_message(writer->out, PROFILE_STRING, g_string_new(valid));
    return id;
}

static uint64_t name_id(struct writer *writer, uint32_t name)
{
    return string_id(writer, name == NONE ? "" : trace_name(writer->trace, name)->text);
}

/* Returns whether the item is new. */
static bool assign_id(struct interned *table, const void *item, uint64_t *id)
{
    uint32_t before = table->items->len;
    *id = (uint64_t)interned_add(table, item) + 1;
    return *id > before;
}

static uint64_t function_id(struct writer *writer, const struct line *line)
{
    uint64_t id;
    if (!assign_id(&writer->functions, line, &id))
        return id;
    GString *function = pair(ANY_ID, id, FUNCTION_NAME, name_id(writer, line->function));
    put_number(function, FUNCTION_FILE, name_id(writer, line->file));
    put_message(writer->out, PROFILE_FUNCTION, function);
    return id;
}

/* The flags say that it has been looked up, so that pprof does not want the file. */
static uint64_t mapping_id(struct writer *writer, uint32_t index)
{
    const struct unit *unit = stacks_unit_at(&writer->trace->stacks, index);
    bool elf = index >= CODE_FIRST && unit->kind != CODE_PYTHON;
    uint64_t id;
    if (!assign_id(&writer->mappings, &(uint32_t){elf ? index : NONE}, &id))
        return id;
    GString *mapping = pair(ANY_ID, id, MAPPING_FILE, name_id(writer, elf ? unit->file : NONE));
    put_number(mapping, MAPPING_LIMIT, UINT64_C(1) << SPOT_BITS);
    for (uint64_t flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINED; flag++)
        put_number(mapping, flag, true);
    put_message(writer->out, PROFILE_MAPPING, mapping);
    return id;
}

static uint64_t location_id(struct writer *writer, uint32_t index)
{
    const struct stacks *stacks = &writer->trace->stacks;
    const struct spot *spot = stacks_spot_at(stacks, index);
    uint64_t id;
    if (!assign_id(&writer->locations, &index, &id))
        return id;
    GString *location = pair(ANY_ID, id, LOCATION_MAPPING, mapping_id(writer, spot->unit));
    if (spot->unit >= CODE_FIRST && stacks_unit_at(stacks, spot->unit)->kind != CODE_PYTHON)
        put_number(location, LOCATION_ADDRESS, spot->offset);
    for (uint32_t i = 0; i < spot->line_count; i++) {
        const struct line *line = stacks_line_at(stacks, spot->first_line + i);
        put_message(location, LOCATION_LINE,
                    pair(LINE_FUNCTION, function_id(writer, line), LINE_NUMBER, line->number));
    }
    put_message(writer->out, PROFILE_LOCATION, location);
    return id;
}

static void put_label(struct writer *writer, GString *sample, const char *key, const char *text)
{
    uint64_t key_id = string_id(writer, key);
    put_message(sample, STACK_LABEL, pair(LABEL_KEY, key_id, LABEL_TEXT, string_id(writer, text)));
}

static void put_sample(struct writer *writer, const struct use *use)
{
    const struct stacks *stacks = &writer->trace->stacks;
    const struct thread *thread = trace_thread(writer->trace, use->thread);
    const struct process *process = trace_process(writer->trace, thread->process);
    GString *sample =
        pair(STACK_VALUE, export_whole(use->count), STACK_VALUE, export_whole(use->time));
    for (uint32_t node = use->subject; node != NONE; node = stacks_node_at(stacks, node)->caller)
        put_number(sample, STACK_LOCATION, location_id(writer, stacks_node_at(stacks, node)->spot));
    g_autofree char *pid = g_strdup_printf("%" G_GINT64_FORMAT, process->is.pid);
    put_label(writer, sample, "process", process->name);
    put_label(writer, sample, "pid", pid);
    put_label(writer, sample, "thread", thread->name);
    put_message(writer->out, PROFILE_SAMPLE, sample);
}

static void put_type(struct writer *writer, uint64_t field, const char *type, const char *unit)
{
    uint64_t type_id = string_id(writer, type);
    put_message(writer->out, field, pair(VALUE_TYPE, type_id, VALUE_UNIT, string_id(writer, unit)));
}

static void put_heading(struct writer *writer, const struct profile *profile)
{
    const struct trace *trace = writer->trace;
    string_id(writer, "");
    put_type(writer, PROFILE_SAMPLE_TYPE, profile->of_zones ? "calls" : "samples", "count");
    put_type(writer, PROFILE_SAMPLE_TYPE, profile->of_zones ? "wall" : "cpu", "nanoseconds");
    if (trace->is.epoch)
        put_number(writer->out, PROFILE_TIME, (uint64_t)(trace->is.epoch + trace->is.start));
    put_number(writer->out, PROFILE_DURATION, (uint64_t)(trace->is.end - trace->is.start));
    put_type(writer, PROFILE_PERIOD_TYPE, profile->of_zones ? "wall" : "cpu", "nanoseconds");
    if (!profile->of_zones && profile->count > 0)
        put_number(writer->out, PROFILE_PERIOD, export_whole(profile->time / profile->count));

    /* pprof takes the first mapping for the program. */
    for (uint32_t unit = CODE_FIRST; unit < trace->stacks.units.items->len; unit++)
        if (stacks_unit_at(&trace->stacks, unit)->kind == CODE_PROGRAM)
            mapping_id(writer, unit);
}

void export_pprof(struct export_file *file, const struct trace *trace,
                  const struct profile *profile)
{
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct writer writer = {.out = file->buffer,
                            .trace = trace,
                            .strings = strings,
                            .mappings = interned_new(sizeof(uint32_t), sizeof(uint32_t)),
                            .locations = interned_new(sizeof(uint32_t), sizeof(uint32_t)),
                            .functions = INTERNED(struct line, number)};
    put_heading(&writer, profile);
    EACH_ITEM(profile->uses.items, struct use, use) {
        if (flame_takes(trace, use, PROFILE_CHOICE))
            put_sample(&writer, use);
        export_spill(file);
    }
    interned_clear(&writer.mappings);
    interned_clear(&writer.locations);
    interned_clear(&writer.functions);
}
