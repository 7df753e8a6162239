#include "libclient/backend.h"

#include "libclient/mapping.h"
#include "libclient/process.h"
#include "libclient/sites.h"
#include "libclient/track.h"

uint32_t zt_backend_site(enum site_kind kind, const char *name, uint32_t line)
{
    return sites_find(kind, name, "", line);
}

uint32_t zt_backend_gpu_mode(void)
{
    if (!track_get() || !mapping.header->card.watched)
        return GPU_OFF;
    return mapping.header->setting[SETTING_GPU];
}

void zt_backend_charge(uint64_t nanoseconds)
{
    if (track_get())
        mapping.header->hooks += nanoseconds;
}

void zt_backend_lose(uint64_t events)
{
    struct track *track = track_get();
    if (track)
        track_add(&track->lost, events);
}

void zt_backend_notice(const char *text)
{
    struct process_guard guard;
    if (!track_get() || !process_lock(&guard))
        return;
    mapping_notice(text);
    process_unlock(&guard);
}
