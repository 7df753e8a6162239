#include "trace/shares.h"

#include <stddef.h>
#include <string.h>

#include "trace/model.h"

/* Past this many, new keys keep only their topic and subject. */
#define SHARE_LIMIT 32768
#define KEY_SIZE offsetof(struct share, value)
#define BOOKKEEPING 40

static guint hash(const void *key)
{
    const struct share *share = key;
    return ((share->subject * 31 + share->topic) * 8191 + share->part) * 524287 + share->name;
}

static gboolean equal(const void *left, const void *right)
{
    return memcmp(left, right, KEY_SIZE) == 0;
}

static struct share *find(struct shares *shares, struct share key)
{
    if (!shares->table)
        shares->table = g_hash_table_new_full(hash, equal, g_free, NULL);
    struct share *found = g_hash_table_lookup(shares->table, &key);
    if (!found && g_hash_table_size(shares->table) >= SHARE_LIMIT) {
        key.part = NONE;
        key.name = key.topic == TOPIC_STALL || key.name == NONE ? key.name : NAME_OTHER;
        found = g_hash_table_lookup(shares->table, &key);
    }
    if (!found) {
        key.value = 0;
        g_hash_table_add(shares->table, found = g_memdup2(&key, sizeof key));
    }
    return found;
}

void shares_add(struct shares *shares, struct share share)
{
    struct share **latest = &shares->latest[share.topic];
    if (!*latest || !equal(*latest, &share))
        *latest = find(shares, share);
    (*latest)->value += share.value;
    (*latest)->estimated |= share.estimated;
}

void shares_merge(struct shares *into, const struct shares *from, double factor)
{
    GHashTableIter iterator;
    if (from->table)
        g_hash_table_iter_init(&iterator, from->table);
    for (void *key; from->table && g_hash_table_iter_next(&iterator, &key, NULL);) {
        struct share share = *(const struct share *)key;
        share.value *= factor;
        shares_add(into, share);
    }
}

void shares_clear(struct shares *shares)
{
    g_clear_pointer(&shares->table, g_hash_table_unref);
    *shares = (struct shares){0};
}

size_t shares_bytes(const struct shares *shares)
{
    return shares->table ? g_hash_table_size(shares->table) * (sizeof(struct share) + BOOKKEEPING)
                         : 0;
}

static int compare(const void *left, const void *right)
{
    double a = ((const struct share *)left)->value;
    double b = ((const struct share *)right)->value;
    return a != b ? (a < b) - (a > b) : memcmp(left, right, KEY_SIZE);
}

GArray *shares_list(const struct shares *shares)
{
    GArray *list = g_array_new(false, false, sizeof(struct share));
    GHashTableIter iterator;
    if (shares->table)
        g_hash_table_iter_init(&iterator, shares->table);
    for (void *key; shares->table && g_hash_table_iter_next(&iterator, &key, NULL);)
        if (((const struct share *)key)->value > 0)
            g_array_append_vals(list, key, 1);
    g_array_sort(list, compare);
    return list;
}

void shares_archive(struct archive *archive, struct shares *shares, const struct sizes *sizes)
{
    g_autoptr(GArray) list = shares_list(shares);
    archive_array(archive, list);
    for (uint32_t i = 0; archive_loading(archive) && i < list->len; i++) {
        struct share share = g_array_index(list, struct share, i);
        bool stall = share.topic >= TOPIC_STALL;
        if (archive_require(archive,
                            share.topic < TOPIC_COUNT &&
                                share.subject < (stall ? sizes->series : sizes->devices) &&
                                index_or_none(share.part, stall ? sizes->names : sizes->lanes) &&
                                index_or_none(share.name, sizes->names)))
            shares_add(shares, share);
    }
}
