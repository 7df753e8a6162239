#include "libclient/backend.h"

#include <dlfcn.h>
#include <string.h>

#include "libclient/allocations.h"
#include "libclient/mapping.h"
#include "libclient/nvtx.h"
#include "libclient/process.h"
#include "libclient/records.h"
#include "libclient/sites.h"
#include "libclient/track.h"
#include "libclient/zones.h"

static void end(zt_zone zone)
{
    zt_end(zone);
}

static struct zt_track *const *current(void)
{
    track_get();
    return &zt_current;
}

static void count(uint32_t site, uint64_t calls)
{
    struct track *track = track_get();
    if (!track || !ZT_LOAD_(track->hot.watched))
        return;
    site = track_reach(track, site);
    ZT_STORE_(track->hot.slots[site].skipped, track->hot.slots[site].skipped + calls);
}

static void lose(uint64_t events)
{
    struct track *track = track_get();
    if (track)
        track_add(&track->lost, events);
}

static bool settings(struct settings *in_force)
{
    if (!track_get())
        return false;
    for (int id = 0; id < SETTING_COUNT; id++)
        in_force->value[id] = mapping.header->setting[id];
    return mapping.header->card.watched;
}

static void status(enum gpu_api api, const uint32_t field[GPU_STATUS_FIELDS], uint64_t cost)
{
    if (!track_get())
        return;
    _Atomic uint32_t *shown = mapping.header->gpu_status;
    uint32_t others = atomic_fetch_or(&shown[STATUS_GPU_APIS - STATUS_GPU_STATE], 1U << api);
    for (int i = 0; !(others % (1U << api)) && i < STATUS_GPU_APIS - STATUS_GPU_STATE; i++)
        shown[i] = field[i];
    mapping.header->hooks += cost;
}

static void notice(const char *text)
{
    struct process_guard guard;
    if (!track_get() || !process_lock(&guard))
        return;
    mapping_notice(text);
    process_unlock(&guard);
}

static vulkan_zone *_Atomic layer_zone;

static const struct backend own = {.version = VERSION,
                                   .site = sites_find,
                                   .known_site = sites_known,
                                   .site_name = sites_name,
                                   .begin = zones_begin,
                                   .end = end,
                                   .value = zt_value,
                                   .record = records_write,
                                   .current = current,
                                   .allocated = allocations_add,
                                   .freed = allocations_remove,
                                   .count = count,
                                   .lose = lose,
                                   .settings = settings,
                                   .status = status,
                                   .notice = notice,
                                   .attach_nvtx = nvtx_attach,
                                   .vulkan_zone = &layer_zone};

const struct backend *zt_backend(const struct backend *offer)
{
    static const struct backend *_Atomic chosen;
    if (offer && strcmp(offer->version, own.version) != 0)
        return NULL;
    const struct backend *nothing = NULL;
    atomic_compare_exchange_strong(&chosen, &nothing, offer ? offer : &own);
    return chosen;
}

const char *backend_shared_path(void)
{
    Dl_info self;
    return dladdr(&own, &self) && strcmp(basename(self.dli_fname), SONAME) == 0 ? self.dli_fname
                                                                                : NULL;
}

void backend_offer(void)
{
    void *shared = backend_shared_path() ? NULL : dlopen(SONAME, RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(zt_backend) *other = shared ? dlsym(shared, "zt_backend") : NULL;
    if (other)
        other(&own);
    else
        dlerror();
}

/* Called by each module that has NVTX compiled in, when NVTX_INJECTION64_PATH names this library.
 */
ZT_API_ int InitializeInjectionNvtx2(nvtx_exports *exports);

int InitializeInjectionNvtx2(nvtx_exports *exports)
{
    return zt_backend(NULL)->attach_nvtx(exports);
}
