#include "libclient/track.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libclient/mapping.h"
#include "libclient/process.h"
#include "libclient/sites.h"

#define FIRST_SLOTS 32

struct zt_block block_none;
struct zt_track track_none;
__thread struct zt_track *zt_current = &track_none;

static pthread_key_t thread_end;
static struct track *idle_tracks;

/* A fiber has a track of its own, by the site of its name, which one thread at a time borrows. */
#define FIBER_LIMIT 4096
static struct track *_Atomic *fibers;
static uint32_t fiber_count;

static void switch_to(struct track *track)
{
    /* Pairs with the exchange of the next thread to borrow it. */
    if (zt_current != &track_none)
        atomic_store_explicit(&((struct track *)zt_current)->borrowed, false, memory_order_release);
    zt_current = &track->hot;
}

static void release(void *data)
{
    struct track *track = data;
    struct process_guard guard;
    if (!process_lock(&guard))
        return;
    switch_to(track);
    zt_end((zt_zone){0});
    track->push_count = 0;
    if (track->locks)
        track->locks->hold_count = track->locks->wait.address = 0;
    zt_current = &track_none;
    track->next_idle = idle_tracks;
    idle_tracks = track;
    process_unlock(&guard);
}

bool track_configure(void)
{
    return pthread_key_create(&thread_end, release) == 0;
}

void track_after_fork(void)
{
    zt_current = &track_none;
    pthread_setspecific(thread_end, NULL);
    idle_tracks = NULL;
    fibers = NULL;
    fiber_count = 0;
}

static struct track *create(void)
{
    struct header *header = mapping.header;
    struct track *track = mapping_allocate(sizeof *track + FIRST_SLOTS * sizeof(struct zt_slot));
    if (!track)
        return NULL;
    track->hot.slots = (struct zt_slot *)(track + 1);
    track->hot.site_limit = FIRST_SLOTS;
    track->hot.block = &block_none;
    track->counter = header->counter;
    track->hot.inline_depth = track->counter ? 0 : DEPTH_LIMIT;
    track->hot.watched = header->card.watched;
    track->random = folder_new_id();
    track->next = header->tracks;
    track->number = track->next ? track->next->number + 1 : 0;
    /* Pairs with the publisher's load. If it changes `watched` just now, it does so again. */
    atomic_store_explicit(&header->tracks, track, memory_order_release);
    return track;
}

/* The label goes into the ring before the thread's next event, by way of the slow path. */
static void relabel(struct track *track)
{
    track->labelled = false;
    track->hot.word_limit = 0;
}

struct track *track_acquire(void)
{
    struct process_guard guard;
    if (process_disabled() || !process_lock(&guard))
        return NULL;
    struct track *track = NULL;
    if (process_join()) {
        sites_publish();
        track = idle_tracks ? idle_tracks : create();
    }
    if (track) {
        idle_tracks = track->next_idle;
        track->named = false;
        track->label = (struct thread_label){.tid = (uint64_t)syscall(SYS_gettid), .name = "main"};
        if (track->label.tid != (uint64_t)mapping.header->card.pid)
            prctl(PR_GET_NAME, track->label.name);
        relabel(track);
        pthread_setspecific(thread_end, track);
        process_activate();
        zt_current = &track->hot;
    }
    process_unlock(&guard);
    return track;
}

struct track *track_get_or_count_loss(void)
{
    struct track *track = track_get();
    if (!track && mapping.header && mapping.header->card.watched)
        mapping.header->uncounted++;
    return track;
}

uint32_t track_reach(struct track *track, uint32_t id)
{
    uint32_t limit = track->hot.site_limit;
    if (id < limit)
        return id;
    while (limit <= id)
        limit *= 2;
    struct process_guard guard;
    if (!process_lock(&guard))
        return SITE_OTHER;
    struct zt_slot *slots = mapping_allocate(limit * sizeof *slots);
    process_unlock(&guard);
    if (!slots)
        return SITE_OTHER;
    /* The old table stays readable. The publisher loads the limit first, with acquire, so it never
     * pairs the new limit with the old table. */
    memcpy(slots, track->hot.slots, track->hot.site_limit * sizeof *slots);
    __atomic_store_n(&track->hot.slots, slots, __ATOMIC_RELEASE);
    __atomic_store_n(&track->hot.site_limit, limit, __ATOMIC_RELEASE);
    return id;
}

static struct track *create_fiber(uint32_t site)
{
    struct process_guard guard;
    if (fiber_count == FIBER_LIMIT || !process_lock(&guard))
        return NULL;
    void *table = fibers ? fibers
                         : mmap(NULL, SITE_LIMIT * sizeof *fibers, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct track *track = NULL;
    if (table != MAP_FAILED) {
        fibers = table;
        if (!(track = fibers[site]) && (track = create())) {
            strncpy(track->label.name, sites_name(site), THREAD_NAME_SIZE - 1);
            track->label.tid = TID_FIBERS + site;
            track->named = true;
            fibers[site] = track;
            fiber_count++;
        }
    }
    process_unlock(&guard);
    return track;
}

/* Past the limits, or while another thread is in it, a fiber's zones are its thread's. */
void zt_fiber_enter(const char *name)
{
    if (!track_get())
        return;
    uint32_t site = sites_find(SITE_LABEL, name, "", 0);
    struct track *track = fibers ? fibers[site] : NULL;
    if (!track && site != SITE_OTHER)
        track = create_fiber(site);
    if (track && !atomic_exchange_explicit(&track->borrowed, true, memory_order_acquire))
        switch_to(track);
    else if (!track || zt_current != &track->hot)
        zt_fiber_leave();
}

void zt_fiber_leave(void)
{
    struct track *own = zt_current == &track_none ? NULL : pthread_getspecific(thread_end);
    if (own)
        switch_to(own);
}

void zt_thread(const char *name)
{
    struct track *track = track_get();
    if (!track || !name || strncmp(track->label.name, name, THREAD_NAME_SIZE - 1) == 0)
        return;
    strncpy(track->label.name, name, THREAD_NAME_SIZE - 1);
    track->named = true;
    relabel(track);
}
