/*
 * Names are kept in private memory and copied into the mapping. Ids are cached inside the
 * program, so a forked child must be able to put the same names into its own mapping.
 */
#include "libclient/sites.h"

#include <string.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libclient/mapping.h"
#include "libclient/process.h"

#define BUCKETS 16384
#define NAME_BYTES ((size_t)16 << 20)
#define CHUNK_SIZE ((size_t)64 << 10)

struct name {
    const struct name *next_in_bucket;
    _Atomic int64_t last_mark;
    uint32_t id;
    uint32_t kind;
    uint32_t line;
    uint32_t name_length;
    uint32_t file_length;
    char text[]; /* name, NUL, file */
};

struct key {
    enum site_kind kind;
    uint32_t line;
    const char *name;
    const char *file;
    size_t name_length;
    size_t file_length;
};

static const struct name *_Atomic buckets[BUCKETS];
static struct name *names[SITE_LIMIT];
static _Atomic uint32_t next_id = SITE_OTHER + 1;
static _Atomic bool full;
static char *chunk;
static size_t chunk_left;
static size_t bytes_taken;

static uint32_t published = SITE_OTHER + 1;
static struct site_entry *last_published;

static uint32_t look_up(const struct name *_Atomic *bucket, const struct key *key)
{
    /* Pairs with the store in add(), which makes the whole entry visible. */
    const struct name *entry = atomic_load_explicit(bucket, memory_order_acquire);
    for (; entry; entry = entry->next_in_bucket)
        if (entry->line == key->line && entry->kind == key->kind &&
            entry->name_length == key->name_length && entry->file_length == key->file_length &&
            memcmp(entry->text, key->name, key->name_length) == 0 &&
            memcmp(entry->text + key->name_length + 1, key->file, key->file_length) == 0)
            return entry->id;
    return 0;
}

/* Not malloc, which may itself have zones in it. */
static struct name *allocate(size_t text_size)
{
    size_t size = WORDS(sizeof(struct name) + text_size) * 8;
    if (size > chunk_left) {
        if (bytes_taken >= NAME_BYTES)
            return NULL;
        chunk = mmap(NULL, CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        chunk_left = chunk == MAP_FAILED ? 0 : CHUNK_SIZE;
        bytes_taken += CHUNK_SIZE;
        if (!chunk_left)
            return NULL;
    }
    chunk += size;
    chunk_left -= size;
    return (struct name *)(chunk - size);
}

static uint32_t add(const struct name *_Atomic *bucket, const struct key *key)
{
    struct name *entry =
        next_id < SITE_LIMIT ? allocate(key->name_length + 1 + key->file_length) : NULL;
    if (!entry) {
        full = true;
        return SITE_OTHER;
    }
    entry->next_in_bucket = *bucket;
    entry->id = next_id;
    entry->kind = key->kind;
    entry->line = key->line;
    entry->name_length = (uint32_t)key->name_length;
    entry->file_length = (uint32_t)key->file_length;
    memcpy(entry->text, key->name, key->name_length);
    memcpy(entry->text + key->name_length + 1, key->file, key->file_length);
    names[entry->id] = entry;
    next_id++; /* only now, as another thread may fork at any point */
    /* Published before any thread can learn the id, so a name always precedes its events. */
    sites_publish();
    atomic_store_explicit(bucket, entry, memory_order_release);
    return entry->id;
}

static const struct name *_Atomic *make_key(struct key *key, enum site_kind kind, const char *name,
                                            const char *file, uint32_t line)
{
    *key = (struct key){.kind = kind, .line = line, .name = name ? name : "(null)", .file = file};
    key->name_length = strnlen(key->name, TEXT_LIMIT);
    key->file_length = strnlen(file, FILE_LIMIT);
    return &buckets[(XXH3_64bits(key->name, key->name_length) + line) % BUCKETS];
}

uint32_t sites_known(enum site_kind kind, const char *name, const char *file, uint32_t line)
{
    struct key key;
    return look_up(make_key(&key, kind, name, file, line), &key);
}

const char *sites_name(uint32_t id)
{
    return id > SITE_OTHER && id < next_id ? names[id]->text : "(other)";
}

uint32_t sites_find(enum site_kind kind, const char *name, const char *file, uint32_t line)
{
    struct key key;
    const struct name *_Atomic *bucket = make_key(&key, kind, name, file, line);
    uint32_t id = look_up(bucket, &key);
    if (id)
        return id;
    struct process_guard guard;
    if (full || !process_lock(&guard))
        return SITE_OTHER;
    id = look_up(bucket, &key);
    if (!id)
        id = add(bucket, &key);
    process_unlock(&guard);
    return id;
}

uint32_t sites_resolve_place(struct zt_site *site, const char *pool, bool constant)
{
    uint32_t both = sites_find(SITE_POOL, pool, site->file, site->line) << 16 |
                    sites_find(SITE_POOL, pool, "", 0);
    if (constant)
        ZT_STORE_(site->id, both);
    return both;
}

_Atomic int64_t *sites_last_mark(uint32_t id)
{
    static _Atomic int64_t other;
    return id == SITE_OTHER ? &other : &names[id]->last_mark;
}

void sites_publish(void)
{
    for (; mapping.header && published < next_id; published++) {
        const struct name *name = names[published];
        uint32_t length = name->name_length + 1 + name->file_length;
        struct site_entry *entry = mapping_allocate(sizeof *entry + length);
        if (!entry)
            return;
        entry->id = name->id;
        entry->kind = name->kind;
        entry->line = name->line;
        entry->length = length;
        memcpy(entry->text, name->text, length);
        /* Pairs with the publisher's load as it follows the list. */
        atomic_store_explicit(last_published ? &last_published->next : &mapping.header->sites,
                              entry, memory_order_release);
        last_published = entry;
    }
}

void sites_after_fork(void)
{
    published = SITE_OTHER + 1;
    last_published = NULL;
    chunk_left = 0;
}
