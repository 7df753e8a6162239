#include "libclient/publisher/control.h"

#include <stdio.h>
#include <string.h>

#include "libclient/publisher/stream.h"

#define ASSIGNMENT_LIMIT 32

static bool concerns(uint64_t source, const struct feed *feed)
{
    return !source || source == feed->card.id;
}

static struct settings in_force(const struct control *control, const struct feed *feed)
{
    struct settings settings = feed->header->lasting;
    for (const struct change *change = control->changes; change < control->changes + control->count;
         change++)
        if (change->viewer && concerns(change->source, feed))
            settings.value[change->assignment.id] = change->assignment.value;
    return settings;
}

static void apply(const struct control *control, struct feed *feed)
{
    struct settings settings = in_force(control, feed);
    bool changed = false;
    for (int id = 0; id < SETTING_COUNT; id++)
        changed |=
            atomic_exchange(&feed->header->setting[id], settings.value[id]) != settings.value[id];
    if (changed) {
        stream_echo_settings(feed);
        stream_flush(feed);
    }
}

/* The latest word wins: a lasting change also ends any viewer's hold on the same setting. */
static bool supersedes(const struct change *new, const struct change *old)
{
    if (new->assignment.id != old->assignment.id)
        return false;
    if (!new->viewer && old->viewer)
        return !new->source || !old->source || new->source == old->source;
    return new->viewer == old->viewer &&new->source == old->source;
}

static void record(struct control *control, struct feed *feeds, const struct change *change)
{
    size_t kept = 0;
    for (size_t i = 0; i < control->count; i++)
        if (!supersedes(change, &control->changes[i]))
            control->changes[kept++] = control->changes[i];
    control->count = kept;
    if (change->viewer || !change->source)
        control->changes[control->count++] = *change;
    for (struct feed *feed = feeds; feed && !change->viewer; feed = feed->next)
        if (concerns(change->source, feed))
            feed->header->lasting.value[change->assignment.id] = change->assignment.value;
}

bool control_set(struct control *control, struct feed *feeds, uint64_t viewer, uint64_t source,
                 char *assignments, char reply[SETTINGS_TEXT_SIZE])
{
    struct assignment parsed[ASSIGNMENT_LIMIT];
    size_t count = 0;
    for (char *word; (word = strsep(&assignments, " "));) {
        if (count == ASSIGNMENT_LIMIT || control->count + count == CONTROL_CHANGES) {
            snprintf(reply, SETTINGS_TEXT_SIZE, "too many changes of settings are in force");
            return false;
        }
        if (*word && !assignment_parse(word, &parsed[count++], reply))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        record(control, feeds, &(struct change){viewer, source, parsed[i]});

    *reply = '\0';
    for (struct feed *feed = feeds; feed; feed = feed->next) {
        apply(control, feed);
        if (concerns(source, feed) && (!*reply || feed->card.leader)) {
            struct settings settings = in_force(control, feed);
            settings_format(&settings, reply);
        }
    }
    return true;
}

void control_viewer_left(struct control *control, struct feed *feeds, uint64_t viewer)
{
    size_t kept = 0;
    for (size_t i = 0; i < control->count; i++)
        if (control->changes[i].viewer != viewer)
            control->changes[kept++] = control->changes[i];
    control->count = kept;
    for (struct feed *feed = feeds; feed; feed = feed->next)
        apply(control, feed);
}

void control_adopt(const struct control *control, struct feed *feed)
{
    for (const struct change *change = control->changes; change < control->changes + control->count;
         change++)
        if (!change->viewer)
            feed->header->lasting.value[change->assignment.id] = change->assignment.value;
    apply(control, feed);
}
