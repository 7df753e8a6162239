#include "libclient/ranges.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libclient/records.h"
#include "libclient/sites.h"
#include "libclient/track.h"
#include "libclient/zones.h"
#include "transport/clock.h"

#define GUESSES 1024

/* What a push and a pop cost beyond a zone, in nanoseconds: see docs/performance.md. */
#define RANGE_COST 20

#define PATTERN_SIZE 256
#define PATTERNS 4096
#define NAMES_A_PATTERN 256

#define STARTED_LIMIT 4096
#define ROWS 64 /* ranges past this many at once share the last row */

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static __attribute__((noinline)) uint32_t find_site(const char *name, bool *folded)
{
    static _Atomic uint32_t names_by_pattern[PATTERNS];
    uint32_t id = sites_known(SITE_ZONE, name, NVTX_FILE, 0);
    if (id)
        return id;
    char pattern[PATTERN_SIZE];
    size_t length = 0;
    bool numbered = false;
    for (const char *at = name; *at && length + 1 < sizeof pattern; at++) {
        numbered |= is_digit(*at);
        if (!is_digit(*at))
            pattern[length++] = *at;
        else if (!is_digit(at[1]))
            pattern[length++] = '#';
    }
    pattern[length] = '\0';
    _Atomic uint32_t *names = &names_by_pattern[XXH3_64bits(pattern, length) % PATTERNS];
    *folded = numbered && *names >= NAMES_A_PATTERN;
    if (numbered && !*folded)
        ++*names;
    return sites_find(SITE_ZONE, *folded ? pattern : name, NVTX_FILE, 0);
}

/* Most names are literals, so an address is a good guess at the site. */
uint32_t ranges_site(const char *name, bool *folded)
{
    static uint16_t guesses[GUESSES];
    uint16_t *guess = &guesses[((uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >> 32) % GUESSES];
    uint32_t id = ZT_LOAD_(*guess);
    *folded = false;
    if (id && strcmp(name, sites_name(id)) == 0)
        return id;
    id = find_site(name, folded);
    ZT_STORE_(*guess, (uint16_t)id);
    return id;
}

static int level_in(const struct track *track, uint8_t domain, uint32_t count)
{
    int level = 0;
    for (uint32_t i = 0; i < count && i < DEPTH_LIMIT; i++)
        level += track->pushed[i].domain == domain;
    return level;
}

int ranges_push(uint8_t domain, uint32_t site)
{
    uint32_t depth = zones_begin(site).depth;
    struct track *track = track_get();
    if (!track)
        return -1;
    track_add(&track->stolen, RANGE_COST);
    uint32_t index = track->push_count++;
    if (index < DEPTH_LIMIT)
        track->pushed[index] =
            (struct pushed){.site = depth < DEPTH_LIMIT ? track->hot.stack[depth] : 0,
                            .depth = (uint8_t)depth,
                            .domain = domain};
    return level_in(track, domain, index);
}

/* The end of a zone around a range ends the range too. */
static bool still_open(const struct track *track, struct pushed range)
{
    return range.depth < track->hot.depth && track->hot.stack[range.depth] == range.site;
}

int ranges_pop(uint8_t domain)
{
    struct track *track = track_get();
    if (!track)
        return -1;
    if (track->push_count > DEPTH_LIMIT)
        return level_in(track, domain, --track->push_count);
    uint32_t index = track->push_count;
    while (index && track->pushed[index - 1].domain != domain)
        index--;
    if (!index--)
        return -1;

    /* Ranges of other domains that began inside this one outlive it. */
    struct pushed *pushed = track->pushed;
    uint32_t known = track->hot.known;
    uint32_t depth = track->hot.depth;
    bool open = still_open(track, pushed[index]);
    if (open)
        zt_end((zt_zone){pushed[index].depth});
    track->push_count--;
    for (uint32_t i = index; i < track->push_count; i++) {
        struct pushed range = pushed[i] = pushed[i + 1];
        if (open && range.site && range.depth < depth && range.depth > track->hot.depth) {
            pushed[i].depth = (uint8_t)track->hot.depth;
            zones_resume(track, range.site, range.depth < known);
        }
    }
    return level_in(track, domain, index);
}

/* An id is a place in this table, above a serial number that tells a stale id from a live one. */
static struct {
    _Atomic uint64_t id;
    int64_t start;
    uint32_t site;
} started[STARTED_LIMIT];

#define CLAIMED UINT64_MAX

uint64_t ranges_start(uint32_t site)
{
    static _Atomic uint64_t serial;
    uint64_t first_id =
        (atomic_fetch_add_explicit(&serial, 1, memory_order_relaxed) + 1) * STARTED_LIMIT;
    for (uint32_t place = 0; place < STARTED_LIMIT; place++) {
        uint64_t vacant = 0;
        if (started[place].id ||
            !atomic_compare_exchange_strong(&started[place].id, &vacant, first_id + place))
            continue;
        started[place].site = site;
        started[place].start = clock_now();
        return first_id + place;
    }
    const struct backend *backend = zt_backend(NULL);
    backend->count(site, 1);
    backend->lose(1);
    return first_id;
}

void ranges_end(uint64_t id)
{
    uint32_t place = id % STARTED_LIMIT;
    if (!id || !atomic_compare_exchange_strong(&started[place].id, &id, CLAIMED))
        return;
    uint64_t field[RANGE_FIELDS] = {[RANGE_SITE] = started[place].site,
                                    [RANGE_LENGTH] = (uint64_t)(clock_now() - started[place].start),
                                    [RANGE_ROW] = place < ROWS ? place : ROWS - 1};
    records_write(RECORD_RANGE, field, RANGE_FIELDS, NULL, 0);
    started[place].id = 0;
}
