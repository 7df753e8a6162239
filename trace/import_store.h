/*
 * What is kept of a Chrome trace until all of it has been read: 24 bytes for most events. A
 * *strand* is a thread's entries. Each process has one more, its *loose* strand, for what belongs
 * to no thread. Times are the file's, in nanoseconds.
 */
#ifndef TRACE_IMPORT_STORE_H
#define TRACE_IMPORT_STORE_H

#include "trace/model.h"

#define SERIES_LIMIT 32 /* of one counter event */
#define UNFINISHED INT64_MAX

enum field {
    FIELD_NONE,
    FIELD_BASE,
    FIELD_BEGINNING,
    FIELD_RANK,
    FIELD_PHASE,
    FIELD_CATEGORY,
    FIELD_NAME,
    FIELD_PID,
    FIELD_TID,
    FIELD_TIME,
    FIELD_LENGTH,
    FIELD_SCOPE,
    FIELD_ID,
    FIELD_LABEL,
    FIELD_WEIGHT,
    FIELD_COUNT,
    FIELD_CORRELATION,
    FIELD_DEVICE,
    FIELD_STREAM,
    FIELD_BYTES,
    FIELD_TIMING,
    FIELD_REGISTERS,
    FIELD_SHARED,
    FIELD_OCCUPANCY,
    FIELD_GRID,
    FIELD_BLOCK = FIELD_GRID + 3,
    FIELD_LIMIT = FIELD_BLOCK + 3
};

struct text {
    size_t length;
    char bytes[TEXT_LIMIT + 64]; /* terminated; the slack keeps fields in different cache sets */
};

/* One event as the file spells it. */
struct fields {
    uint64_t offset;
    uint64_t given; /* a bit for each field */
    uint32_t series_count;
    struct text text[FIELD_LIMIT];
    struct {
        struct text name;
        struct text value;
    } series[SERIES_LIMIT];
};

static inline bool fields_has(const struct fields *event, enum field field)
{
    return event->given >> field & 1;
}

enum entry_kind {
    ENTRY_ZONE,    /* `detail` is its weight */
    ENTRY_CALL,    /* a zone of a GPU's API; `detail` is its correlation id */
    ENTRY_LAUNCH,  /* the same, but no zone */
    ENTRY_END,     /* of an open entry */
    ENTRY_MESSAGE, /* the name is its text */
    ENTRY_POINT,   /* `end` is the bits of its value */
    ENTRY_COUNT,   /* `end` is the number of calls */
    ENTRY_ITEM,    /* GPU work with no launch; `detail` is its index */
    ENTRY_RANGE,   /* a zone that does not nest; `detail` is its row */
    ENTRY_SPAN,    /* likewise */
    ENTRY_FRAME
};

/* Until it is paired, an open entry or an end has in `end` the id that the two share. */
struct entry {
    int64_t start;
    int64_t end;
    uint32_t name : 27;
    uint32_t kind : 4;
    uint32_t open : 1;
    uint32_t detail;
};

struct work {
    int64_t start;
    int64_t end;
    uint64_t stream;
    uint64_t bytes;
    uint64_t grid;
    uint64_t block;
    struct owner *owner; /* of its pid, which for PyTorch stands for the GPU */
    struct strand *launcher;
    uint32_t name;
    uint32_t correlation;
    uint32_t shared;
    uint32_t occupancy;
    uint16_t registers;
    uint8_t device;
    uint8_t flags;
};

/* A pid or a tid: a number, or for any other text its index among the names. */
struct label {
    int64_t number;
    int64_t textual;
};

struct strand {
    struct label key[2]; /* pid and tid */
    struct owner *owner;
    uint32_t name;
    GArray *entries;
};

struct owner {
    struct label pid;
    uint32_t name;
    bool launches;
    GPtrArray *strands; /* the loose one first */
};

struct store {
    GPtrArray *names; /* the first is empty */
    GStringChunk *texts;
    GHashTable *name_index;
    GPtrArray *owners;
    GHashTable *strand_index;
    struct strand *last_strand;
    GArray *works;   /* by correlation id, once ordered */
    GArray *notices; /* messages that belong to no process */
    uint32_t device_names[UINT8_MAX + 1];
    int64_t base; /* add to a time for nanoseconds since 1970 */
    int64_t rank; /* or -1 */
    int64_t first;
    int64_t last;
    uint64_t kept;
    uint64_t invalid;
    uint64_t first_invalid; /* its offset */
};

struct store *store_new(void);
void store_free(struct store *store);

/* Returns NULL, or the limit that has been passed. */
const char *store_add_event(struct store *store, const struct fields *event);
void store_add_device(struct store *store, const struct fields *device);

/* Takes a field that describes the whole file. */
void store_add_fact(struct store *store, const struct fields *fields, enum field field);

static inline const char *store_name(const struct store *store, uint32_t name)
{
    return store->names->pdata[name];
}

static inline GArray *owner_loose(const struct owner *owner)
{
    return ((struct strand *)owner->strands->pdata[0])->entries;
}

#endif
