#include "libclient/records.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "libclient/ring.h"
#include "libclient/sites.h"
#include "libclient/track.h"

#define CUT_MARK "..."

/* Returns where the fields go, with the text after them. */
static inline uint64_t *record_claim(struct track *track, uint32_t kind, size_t fields,
                                     size_t length)
{
    uint64_t *words = ring_claim(track, record_words(fields, length), record_traits(kind).rank);
    if (!words)
        return NULL;
    words[1] = length << 8 | fields;
    return words + 2;
}

static inline void write_record(struct track *track, uint32_t kind, const uint64_t *field,
                                size_t fields, const void *text, size_t length)
{
    uint64_t *words = record_claim(track, kind, fields, length);
    if (words) {
        memcpy(words, field, fields * sizeof *field);
        if (length)
            memcpy(words + fields, text, length);
        ring_commit(track, record_words(fields, length), TAG_RECORD + kind);
    } else if (record_traits(kind).counted) {
        track_count(track, track_reach(track, (uint32_t)field[0]));
    }
}

static inline void write_fields(struct track *track, uint32_t kind, const uint64_t *field,
                                size_t fields)
{
    write_record(track, kind, field, fields, NULL, 0);
}

static void mark_cut(char *text)
{
    memcpy(text + TEXT_LIMIT - strlen(CUT_MARK), CUT_MARK, sizeof CUT_MARK);
}

static inline void write_plain(struct track *track, uint32_t kind, const char *text, size_t whole)
{
    size_t length = whole < TEXT_LIMIT ? whole : TEXT_LIMIT;
    char *copy = (char *)record_claim(track, kind, 0, length);
    if (!copy)
        return;
    memcpy(copy, text, length);
    if (whole > length)
        mark_cut(copy);
    ring_commit(track, record_words(0, length), TAG_RECORD + kind);
}

/* Long text is formatted a second time, straight into the ring: the thread's stack may be small. */
__attribute__((format(printf, 3, 0))) static void
write_formatted(struct track *track, uint32_t kind, const char *format, va_list arguments)
{
    int error = errno;
    char start[256];
    va_list again;
    va_copy(again, arguments);
    int needed = vsnprintf(start, sizeof start, format, arguments);
    size_t length = needed < 0 ? 0 : needed > TEXT_LIMIT ? TEXT_LIMIT : (size_t)needed;
    char *text = (char *)record_claim(track, kind, 0, length);
    if (text) {
        errno = error; /* for %m */
        if (length < sizeof start)
            memcpy(text, start, length);
        else
            vsnprintf(text, length + 1, format, again);
        if (needed > TEXT_LIMIT)
            mark_cut(text);
        ring_commit(track, record_words(0, length), TAG_RECORD + kind);
    }
    va_end(again);
    errno = error;
}

/* "%s" is how a program gives text that it has already, and vsnprintf() costs more than the rest.
 */
__attribute__((format(printf, 3, 0))) static inline void
write_text(struct track *track, uint32_t kind, const char *format, va_list arguments)
{
    if (format[0] != '%' || format[1] != 's' || format[2]) {
        write_formatted(track, kind, format, arguments);
        return;
    }
    const char *text = va_arg(arguments, const char *);
    text = text ? text : "(null)";
    write_plain(track, kind, text, strlen(text));
}

/* The track, if the ring knows of the innermost open zone. */
static struct track *annotated_track(void)
{
    struct zt_track *hot = zt_current;
    return hot->depth && hot->known == hot->depth ? track_watched() : NULL;
}

void zt_text(const char *format, ...)
{
    struct track *track = annotated_track();
    if (!track || !format)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_text(track, RECORD_ZONE_TEXT, format, arguments);
    va_end(arguments);
}

void zt_plain_text(const char *text, size_t length)
{
    struct track *track = annotated_track();
    if (track && text)
        write_plain(track, RECORD_ZONE_TEXT, text, length);
}

void zt_plain_message(const char *text, size_t length)
{
    struct track *track = track_watched();
    if (track && text)
        write_plain(track, RECORD_MESSAGE, text, length);
}

void zt_value(double value)
{
    struct track *track = annotated_track();
    if (track)
        write_fields(track, RECORD_ZONE_VALUE, &(uint64_t){bits_from_double(value)},
                     ZONE_VALUE_FIELDS);
}

void zt_message(const char *format, ...)
{
    struct track *track = track_watched();
    if (!track || !format)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_text(track, RECORD_MESSAGE, format, arguments);
    va_end(arguments);
}

void zt_plot(struct zt_site *site, const char *name, int constant, double value)
{
    struct track *track = track_watched();
    if (!track)
        return;
    uint64_t field[PLOT_FIELDS] = {[PLOT_SITE] = sites_resolve(SITE_PLOT, site, name, constant),
                                   [PLOT_BITS] = bits_from_double(value)};
    write_fields(track, RECORD_PLOT, field, PLOT_FIELDS);
}

/* A frame carries its own length, so it is right even if the mark before it was never seen. */
void zt_frame(struct zt_site *site, const char *name, int constant)
{
    struct track *track = track_watched();
    uint32_t id = sites_resolve(SITE_FRAME, site, name, constant);
    int64_t now = clock_now();
    int64_t before = atomic_exchange_explicit(sites_last_mark(id), now, memory_order_relaxed);
    uint64_t field[FRAME_FIELDS] = {
        [FRAME_SITE] = id, [FRAME_LENGTH] = before && now > before ? (uint64_t)(now - before) : 0};
    if (track)
        write_fields(track, RECORD_FRAME, field, FRAME_END);
}

void zt_frame_start(struct zt_site *site, const char *name, int constant)
{
    uint32_t id = sites_resolve(SITE_FRAME, site, name, constant);
    atomic_store_explicit(sites_last_mark(id), clock_now(), memory_order_relaxed);
}

int zt_watched(void)
{
    struct track *track = track_get();
    return track && ZT_LOAD_(track->hot.watched);
}

void records_write(enum record_kind kind, const uint64_t *field, size_t fields, const void *text,
                   size_t length)
{
    struct track *track = track_watched();
    if (track)
        write_record(track, kind, field, fields, text, length);
}
