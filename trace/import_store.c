#include "trace/import_store.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define NAME_COUNT_LIMIT 4000000
#define OWNER_LIMIT 4096
#define STRAND_LIMIT 65536
#define EVENT_LIMIT 1000000000

/* These leave room to move a file's times to where a trace's are. */
#define EARLIEST (-(INT64_C(1) << 50))
#define LATEST (TIME_LIMIT - (INT64_C(1) << 52))

#define STEP_NAME "ProfilerStep"

enum category {
    CATEGORY_OTHER,
    CATEGORY_OWN_ZONE,
    CATEGORY_FRAME,
    CATEGORY_CALL,
    CATEGORY_LAUNCH,
    CATEGORY_KERNEL,
    CATEGORY_COPY,
    CATEGORY_ECHO /* repeats what other events say */
};

/* The capitalised ones are those of older releases of PyTorch. */
static const struct {
    const char *text;
    enum category category;
} categories[] = {
    {"cpu_op", CATEGORY_OTHER},
    {"zone", CATEGORY_OWN_ZONE},
    {"cuda_runtime", CATEGORY_CALL},
    {"kernel", CATEGORY_KERNEL},
    {"cuda_driver", CATEGORY_CALL},
    {"gpu_memcpy", CATEGORY_COPY},
    {"gpu_memset", CATEGORY_COPY},
    {"zonetop_launch", CATEGORY_LAUNCH},
    {"frame", CATEGORY_FRAME},
    {"cuda_sync", CATEGORY_ECHO},
    {"gpu_user_annotation", CATEGORY_ECHO},
    {"Runtime", CATEGORY_CALL},
    {"Kernel", CATEGORY_KERNEL},
    {"Memcpy", CATEGORY_COPY},
    {"Memset", CATEGORY_COPY},
};

static const char *text_of(const struct fields *event, enum field field)
{
    return fields_has(event, field) ? event->text[field].bytes : "";
}

/* A decimal number times 10 to the `scale`, rounded. False if it is none, or does not fit. */
static bool read_decimal(const char *text, int64_t scale, int64_t *result)
{
    bool negative = *text == '-';
    const char *first = text += negative;
    int64_t value = 0;
    bool rounded = false;
    for (bool fraction = false; (uint8_t)(*text - '0') < 10 || (*text == '.' && !fraction); text++)
        if (*text == '.') {
            fraction = true;
        } else if (value < INT64_MAX / 10 - 1) {
            value = value * 10 + (*text - '0');
            scale -= fraction;
        } else {
            value += !rounded && *text >= '5';
            rounded = true;
            scale += !fraction;
        }
    if (text == first || (*text && *text != 'e' && *text != 'E'))
        return false;
    if (*text) {
        char *rest;
        int64_t exponent = g_ascii_strtoll(text + 1, &rest, 10);
        if (*rest || rest == text + 1)
            return false;
        scale += CLAMP(exponent, -TEXT_LIMIT, TEXT_LIMIT);
    }
    for (; scale > 0 && value; scale--)
        if (__builtin_mul_overflow(value, 10, &value))
            return false;
    for (; scale < 0 && value; scale++)
        value = value / 10 + (scale == -1 && value % 10 >= 5);
    *result = negative ? -value : value;
    return true;
}

static uint64_t amount(const struct fields *event, enum field field, int scale, uint64_t otherwise)
{
    int64_t value;
    return read_decimal(text_of(event, field), scale, &value) && value >= 0 ? (uint64_t)value
                                                                            : otherwise;
}

static guint hash_name(const void *text)
{
    return (guint)XXH3_64bits(text, strlen(text));
}

static uint32_t intern(struct store *store, const char *text)
{
    void *index;
    if (g_hash_table_lookup_extended(store->name_index, text, NULL, &index))
        return GPOINTER_TO_UINT(index);
    char *copy = g_string_chunk_insert(store->texts, text);
    g_hash_table_insert(store->name_index, copy, GUINT_TO_POINTER(store->names->len));
    g_ptr_array_add(store->names, copy);
    return store->names->len - 1;
}

static guint hash_strand(const void *key)
{
    return (guint)XXH3_64bits(key, 2 * sizeof(struct label));
}

static gboolean same_strand(const void *left, const void *right)
{
    return memcmp(left, right, 2 * sizeof(struct label)) == 0;
}

static void strand_free(void *data)
{
    g_array_unref(((struct strand *)data)->entries);
    g_free(data);
}

static void owner_free(void *data)
{
    g_ptr_array_unref(((struct owner *)data)->strands);
    g_free(data);
}

struct store *store_new(void)
{
    struct store *store = g_new(struct store, 1);
    *store = (struct store){.names = g_ptr_array_new(),
                            .texts = g_string_chunk_new(1U << 16),
                            .name_index = g_hash_table_new(hash_name, g_str_equal),
                            .owners = g_ptr_array_new_with_free_func(owner_free),
                            .strand_index = g_hash_table_new(hash_strand, same_strand),
                            .works = g_array_new(false, false, sizeof(struct work)),
                            .notices = g_array_new(false, false, sizeof(struct entry)),
                            .rank = -1,
                            .first = INT64_MAX,
                            .last = INT64_MIN};
    intern(store, "");
    return store;
}

void store_free(struct store *store)
{
    g_ptr_array_unref(store->names);
    g_string_chunk_free(store->texts);
    g_hash_table_unref(store->name_index);
    g_ptr_array_unref(store->owners);
    g_hash_table_unref(store->strand_index);
    g_array_unref(store->works);
    g_array_unref(store->notices);
    g_free(store);
}

static struct label read_label(struct store *store, const struct fields *event, enum field field)
{
    struct label label = {0};
    if (fields_has(event, field) && !read_decimal(text_of(event, field), 0, &label.number))
        label = (struct label){intern(store, text_of(event, field)), true};
    return label;
}

static struct strand *add_strand(struct store *store, struct owner *owner, struct label tid)
{
    struct strand *strand = g_new(struct strand, 1);
    *strand = (struct strand){.key = {owner->pid, tid},
                              .owner = owner,
                              .name = tid.textual ? (uint32_t)tid.number : 0,
                              .entries = g_array_new(false, false, sizeof(struct entry))};
    g_ptr_array_add(owner->strands, strand);
    g_hash_table_add(store->strand_index, strand);
    return strand;
}

static struct owner *find_owner(struct store *store, const struct fields *event)
{
    const struct label loose = {TID_VARIOUS, -1};
    struct label key[2] = {read_label(store, event, FIELD_PID), loose};
    const struct strand *strand = g_hash_table_lookup(store->strand_index, key);
    if (strand)
        return strand->owner;
    struct owner *owner = g_new(struct owner, 1);
    *owner = (struct owner){.pid = key[0],
                            .name = key[0].textual ? (uint32_t)key[0].number : 0,
                            .strands = g_ptr_array_new_with_free_func(strand_free)};
    g_ptr_array_add(store->owners, owner);
    add_strand(store, owner, loose)->name = intern(store, "(no thread)");
    return owner;
}

static struct strand *find_strand(struct store *store, const struct fields *event)
{
    struct label key[2] = {read_label(store, event, FIELD_PID),
                           read_label(store, event, FIELD_TID)};
    if (!store->last_strand || !same_strand(store->last_strand, key))
        store->last_strand = g_hash_table_lookup(store->strand_index, key);
    if (!store->last_strand)
        store->last_strand = add_strand(store, find_owner(store, event), key[1]);
    return store->last_strand;
}

static void note_time(struct store *store, int64_t start, int64_t end)
{
    store->first = MIN(store->first, start);
    store->last = MAX(store->last, end);
    store->kept++;
}

static void add(struct store *store, GArray *entries, enum entry_kind kind, struct entry entry)
{
    entry.kind = kind;
    g_array_append_val(entries, entry);
    note_time(store, entry.start, entry.start);
}

static enum category category_of(const struct fields *event)
{
    const char *text = text_of(event, FIELD_CATEGORY);
    if (strcmp(text, "Trace") == 0 && strcmp(text_of(event, FIELD_PID), "Spans") == 0)
        return CATEGORY_ECHO;
    for (size_t i = 0; i < G_N_ELEMENTS(categories); i++)
        if (*text == *categories[i].text && strcmp(text, categories[i].text) == 0)
            return categories[i].category;
    return CATEGORY_OTHER;
}

static uint64_t read_extent(const struct fields *event, enum field x)
{
    return gpu_extent((uint32_t)amount(event, x, 0, 0), (uint32_t)amount(event, x + 1, 0, 0),
                      (uint32_t)amount(event, x + 2, 0, 0));
}

static uint8_t work_flags(const struct fields *event, bool copy)
{
    const char *name = text_of(event, FIELD_NAME);
    const char *timing = text_of(event, FIELD_TIMING);
    bool collective = g_str_has_prefix(name, "nccl") || g_str_has_prefix(name, "rccl");
    return (copy ? GPU_COPY : 0) | (collective ? GPU_COMMUNICATION : 0) |
           (strcmp(timing, "sampled") == 0 ? GPU_SAMPLED : 0) |
           (strcmp(timing, "inferred") == 0 ? GPU_INFERRED : 0);
}

static void add_work(struct store *store, const struct fields *event, const struct entry *entry,
                     bool copy)
{
    struct work work = {.start = entry->start,
                        .end = entry->end,
                        .stream = amount(event, FIELD_STREAM, 0, 0),
                        .bytes = amount(event, FIELD_BYTES, 0, 0),
                        .grid = read_extent(event, FIELD_GRID),
                        .block = read_extent(event, FIELD_BLOCK),
                        .owner = find_owner(store, event),
                        .name = entry->name,
                        .correlation = (uint32_t)amount(event, FIELD_CORRELATION, 0, NONE),
                        .shared = (uint32_t)amount(event, FIELD_SHARED, 0, 0),
                        .occupancy = (uint32_t)amount(event, FIELD_OCCUPANCY, 4, 0),
                        .registers = (uint16_t)amount(event, FIELD_REGISTERS, 0, 0),
                        .device = (uint8_t)amount(event, FIELD_DEVICE, 0, 0),
                        .flags = work_flags(event, copy)};
    g_array_append_val(store->works, work);
}

/* Of the zones that zonetop itself makes for CUDA's calls. */
static bool is_driver_wait(const char *name)
{
    return g_str_has_prefix(name, "cuMemcpy") ||
           (g_str_has_prefix(name, "cu") && g_str_has_suffix(name, "Synchronize"));
}

/* Other programs use these categories too, but without PyTorch's arguments. */
static void add_complete(struct store *store, const struct fields *event, struct entry entry)
{
    enum category category = category_of(event);
    if (category == CATEGORY_ECHO)
        return;
    note_time(store, entry.start, entry.end);
    if ((category == CATEGORY_KERNEL || category == CATEGORY_COPY) &&
        fields_has(event, FIELD_STREAM)) {
        add_work(store, event, &entry, category == CATEGORY_COPY);
        return;
    }
    struct strand *strand = find_strand(store, event);
    enum entry_kind kind = ENTRY_ZONE;
    if ((category == CATEGORY_CALL || category == CATEGORY_LAUNCH) &&
        fields_has(event, FIELD_CORRELATION)) {
        kind = category == CATEGORY_CALL ? ENTRY_CALL : ENTRY_LAUNCH;
        entry.detail = (uint32_t)amount(event, FIELD_CORRELATION, 0, NONE);
        strand->owner->launches = true;
    } else if (category == CATEGORY_OWN_ZONE && entry.detail == 1 &&
               is_driver_wait(store_name(store, entry.name))) {
        kind = ENTRY_CALL;
        entry.detail = NONE;
    }
    add(store, strand->entries, kind, entry);
    if (category == CATEGORY_OTHER &&
        g_str_has_prefix(store_name(store, entry.name), STEP_NAME "#")) {
        entry.name = intern(store, STEP_NAME);
        add(store, owner_loose(strand->owner), ENTRY_FRAME, entry);
    }
}

static void add_async(struct store *store, const struct fields *event, struct entry entry,
                      bool begins)
{
    const char *id = text_of(event, FIELD_ID);
    entry.end =
        (int64_t)XXH3_64bits_withSeed(id, strlen(id), hash_name(text_of(event, FIELD_CATEGORY)));
    entry.open = begins;
    enum entry_kind kind = category_of(event) == CATEGORY_FRAME ? ENTRY_FRAME : ENTRY_SPAN;
    add(store, owner_loose(find_owner(store, event)), begins ? kind : ENTRY_END, entry);
}

static void add_point(struct store *store, const struct fields *event, int64_t time,
                      const char *name, const char *value)
{
    char *rest;
    uint64_t bits = bits_from_double(g_ascii_strtod(value, &rest));
    if (rest != value && !*rest)
        add(store, owner_loose(find_owner(store, event)), ENTRY_POINT,
            (struct entry){.start = time, .end = (int64_t)bits, .name = intern(store, name)});
}

static void add_counter(struct store *store, const struct fields *event, int64_t time)
{
    const char *name = text_of(event, FIELD_NAME);
    for (uint32_t i = 0; i < event->series_count; i++) {
        const char *series = event->series[i].name.bytes;
        g_autofree char *joined = strcmp(series, "value") != 0 && strcmp(series, name) != 0
                                      ? g_strconcat(name, " ", series, NULL)
                                      : NULL;
        add_point(store, event, time, joined ? joined : name, event->series[i].value.bytes);
    }
}

static void add_instant(struct store *store, const struct fields *event, struct entry entry)
{
    if (fields_has(event, FIELD_BYTES) && strcmp(text_of(event, FIELD_NAME), "[memory]") == 0) {
        const char *device = text_of(event, FIELD_DEVICE);
        g_autofree char *name = *device == '-' ? g_strdup("allocated on CPU")
                                               : g_strconcat("allocated on GPU", device, NULL);
        add_point(store, event, entry.start, name, text_of(event, FIELD_BYTES));
        return;
    }
    bool global = *text_of(event, FIELD_SCOPE) == 'g' && store->owners->len &&
                  read_label(store, event, FIELD_PID).textual;
    add(store, global ? store->notices : find_strand(store, event)->entries, ENTRY_MESSAGE, entry);
}

static void add_metadata(struct store *store, const struct fields *event)
{
    const char *what = text_of(event, FIELD_NAME);
    uint32_t name = intern(store, text_of(event, FIELD_LABEL));
    if (name && strcmp(what, "process_name") == 0) {
        find_owner(store, event)->name = name;
    } else if (name && strcmp(what, "thread_name") == 0) {
        find_strand(store, event)->name = name;
    } else if (strcmp(what, "zonetop_count") == 0) {
        struct entry count = {.start = INT64_MAX,
                              .end = (int64_t)amount(event, FIELD_COUNT, 0, 0),
                              .name = name,
                              .kind = ENTRY_COUNT};
        g_array_append_val(owner_loose(find_owner(store, event)), count);
    }
}

static void add_timed(struct store *store, const struct fields *event, char phase)
{
    struct entry entry = {.name = intern(store, text_of(event, FIELD_NAME)), .detail = 1};
    int64_t length = 0;
    bool measured = phase == 'X' && fields_has(event, FIELD_LENGTH);
    if (!read_decimal(text_of(event, FIELD_TIME), 3, &entry.start) || entry.start < EARLIEST ||
        (measured && !read_decimal(text_of(event, FIELD_LENGTH), 3, &length)) ||
        MAX(length, 0) > LATEST - entry.start) {
        store->first_invalid = store->invalid++ ? store->first_invalid : event->offset;
        return;
    }
    if (fields_has(event, FIELD_WEIGHT) && category_of(event) == CATEGORY_OWN_ZONE)
        entry.detail = (uint32_t)amount(event, FIELD_WEIGHT, 0, 1);
    entry.end = entry.start + MAX(length, 0);
    if (phase == 'X') {
        add_complete(store, event, entry);
    } else if (phase == 'B' || phase == 'E') {
        entry.end = 0;
        entry.open = phase == 'B';
        add(store, find_strand(store, event)->entries, entry.open ? ENTRY_ZONE : ENTRY_END, entry);
    } else if (phase == 'C') {
        add_counter(store, event, entry.start);
    } else if (phase == 'i' || phase == 'I') {
        add_instant(store, event, entry);
    } else {
        add_async(store, event, entry, phase == 'b' || phase == 'S');
    }
}

const char *store_add_event(struct store *store, const struct fields *event)
{
    char phase = *text_of(event, FIELD_PHASE);
    if (phase == 'M')
        add_metadata(store, event);
    else if (phase && strchr("XBECiIbeSF", phase))
        add_timed(store, event, phase);
    if (store->names->len > NAME_COUNT_LIMIT)
        return "it has more than " G_STRINGIFY(NAME_COUNT_LIMIT) " names";
    if (store->owners->len > OWNER_LIMIT)
        return "it has more than " G_STRINGIFY(OWNER_LIMIT) " processes";
    if (g_hash_table_size(store->strand_index) - store->owners->len > STRAND_LIMIT)
        return "it has more than " G_STRINGIFY(STRAND_LIMIT) " threads";
    return store->kept > EVENT_LIMIT ? "it has too many events" : NULL;
}

void store_add_device(struct store *store, const struct fields *device)
{
    uint64_t index = amount(device, FIELD_DEVICE, 0, NONE);
    if (index < G_N_ELEMENTS(store->device_names))
        store->device_names[index] = intern(store, text_of(device, FIELD_NAME));
}

void store_add_fact(struct store *store, const struct fields *fields, enum field field)
{
    uint64_t value = amount(fields, field, field == FIELD_BEGINNING ? 3 : 0, UINT64_MAX);
    if (value <= LATEST)
        *(field == FIELD_RANK ? &store->rank : &store->base) = (int64_t)value;
}
