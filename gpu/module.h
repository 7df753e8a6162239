/* What every GPU module needs: the client, a thread, and where work was launched from. */
#ifndef GPU_MODULE_H
#define GPU_MODULE_H

#include <pthread.h>
#include <stdatomic.h>

#include "libclient/backend.h"
#include "transport/clock.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LIST(...) __VA_ARGS__
#define HIDDEN __attribute__((visibility("hidden")))
#define RELAXED(place) atomic_load_explicit(&(place), memory_order_relaxed)
#define SET_RELAXED(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

extern const struct backend *backend;

/* The one already loaded, or else the one beside the module. NULL if there is neither. */
const struct backend *module_find_client(void);

/* Tells viewers why something is not being recorded. */
__attribute__((format(printf, 1, 2))) void module_notice(const char *format, ...);

void module_plot(const char *name, double value);

/* The pool of memory of the GPU with that index. */
uint32_t module_pool(uint32_t device);

/* Says that a wait showed the work submitted `before` to have finished, so that it is not taken for
 * unfinished if the process ends before it is reported. `queue` 0 is all of the device's. */
static inline void module_tell_done(uint32_t device_site, uint64_t queue, int64_t before)
{
    uint64_t field[DONE_FIELDS] = {
        [DONE_BEFORE] = (uint64_t)before, [DONE_DEVICE] = device_site, [DONE_QUEUE] = queue};
    backend->record(RECORD_GPU_DONE, field, DONE_FIELDS, NULL, 0);
}

/* The thread gets none of the program's signals. */
bool module_start_thread(pthread_t *thread, void *(*run)(void *));

/* Where work was launched from. Of a deeper stack, the outer zones and the innermost are kept. */
#define ORIGIN_DEPTH 36

struct origin {
    uint32_t thread;
    uint32_t depth;
    uint16_t zones[ORIGIN_DEPTH];
};

/* Returns the innermost zone, or 0. */
static inline uint16_t origin_take(struct origin *origin, const struct zt_track *track,
                                   uint32_t tid)
{
    origin->thread = tid;
    origin->depth = track->depth < ORIGIN_DEPTH ? track->depth : ORIGIN_DEPTH;
    uint16_t zone = 0;
    for (uint32_t level = 0; level < origin->depth; level++)
        ZT_STORE_(origin->zones[level],
                  zone = track->stack[level + 1 < origin->depth ? level : track->depth - 1]);
    return zone;
}

/* A GPU's UUID as NVML writes it. */
#define UUID_TEXT_SIZE 48
void module_uuid(const uint8_t bytes[16], char text[UUID_TEXT_SIZE]);

#endif
