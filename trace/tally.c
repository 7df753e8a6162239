#include "trace/tally.h"

#include <math.h>

#include "trace/model.h"

struct figures *figures_new(void)
{
    struct figures *figures = g_new0(struct figures, 1);
    figures->sums.least = INFINITY;
    figures->sums.most = -INFINITY;
    figures->callers = g_array_new(false, false, sizeof(struct caller));
    return figures;
}

void figures_free(struct figures *figures)
{
    if (!figures)
        return;
    histogram_clear(&figures->lengths);
    g_array_unref(figures->callers);
    g_free(figures);
}

struct caller *figures_add_caller(struct figures *figures, uint32_t name)
{
    GArray *callers = figures->callers;
    name = callers->len < CALLER_LIMIT ? name : NAME_OTHER;
    for (uint32_t i = 0; i < callers->len; i++)
        if (g_array_index(callers, struct caller, i).name == name)
            return &g_array_index(callers, struct caller, i);
    g_array_append_vals(callers, &(struct caller){.name = name}, 1);
    return &g_array_index(callers, struct caller, callers->len - 1);
}

void figures_merge(struct figures *into, const struct figures *from)
{
    struct sums *sums = &into->sums;
    sums->calls += from->sums.calls;
    sums->timed += from->sums.timed;
    sums->weight += from->sums.weight;
    sums->ended += from->sums.ended;
    sums->sampled |= from->sums.sampled;
    sums->exact += from->sums.exact;
    times_add(&sums->gross, from->sums.gross);
    times_add(&sums->total, from->sums.total);
    sums->children += from->sums.children;
    sums->least = fmin(sums->least, from->sums.least);
    sums->most = fmax(sums->most, from->sums.most);
    sums->last = from->sums.timed ? from->sums.last : sums->last;
    sums->gpu += from->sums.gpu;
    sums->gpu_flags |= from->sums.gpu_flags;
    sums->shape = from->sums.shape.grid ? from->sums.shape : sums->shape;
    histogram_merge(&into->lengths, &from->lengths);
    for (uint32_t i = 0; i < from->callers->len; i++) {
        const struct caller *caller = &g_array_index(from->callers, struct caller, i);
        struct caller *merged = figures_caller(into, caller->name);
        times_add(&merged->calls, caller->calls);
        times_add(&merged->time, caller->time);
    }
}

static void load_merge(struct load *into, const struct load *from)
{
    into->covered += from->covered;
    into->busy += from->busy;
    into->area += from->area;
    into->deepest = MAX(into->deepest, from->deepest);
    into->items += from->items;
    into->assumed |= from->assumed;
}

void health_merge(struct health *into, const struct health *from)
{
    into->covered += from->covered;
    into->stolen += from->stolen;
    into->fill = fmax(into->fill, from->fill);
    into->lag = fmax(into->lag, from->lag);
    into->reports += from->reports;
    into->events += from->events;
    into->lost += from->lost;
}

struct tally *tally_new(int64_t from)
{
    struct tally *tally = g_new0(struct tally, 1);
    tally->from = from;
    tally->uses = USES_NEW();
    tally->figures = g_ptr_array_new_with_free_func((GDestroyNotify)figures_free);
    tally->loads = g_array_new(false, true, sizeof(struct load));
    tally->waits = g_array_new(false, true, sizeof(struct histogram));
    g_array_set_clear_func(tally->waits, (GDestroyNotify)histogram_clear);
    tally->health = g_array_new(false, true, sizeof(struct health));
    return tally;
}

void tally_free(struct tally *tally)
{
    g_ptr_array_unref(tally->figures);
    g_array_unref(tally->loads);
    g_array_unref(tally->waits);
    g_array_unref(tally->health);
    shares_clear(&tally->shares);
    interned_clear(&tally->uses);
    g_free(tally);
}

struct figures *tally_add_figures(struct tally *tally, uint32_t series)
{
    if (series >= tally->figures->len)
        g_ptr_array_set_size(tally->figures, (int)series + 1);
    return tally->figures->pdata[series] = figures_new();
}

struct load *tally_load(struct tally *tally, uint32_t queue)
{
    g_array_set_size(tally->loads, MAX(tally->loads->len, queue + 1));
    return &g_array_index(tally->loads, struct load, queue);
}

struct histogram *tally_waits(struct tally *tally, uint32_t queue)
{
    g_array_set_size(tally->waits, MAX(tally->waits->len, queue + 1));
    return &g_array_index(tally->waits, struct histogram, queue);
}

struct health *tally_health(struct tally *tally, uint32_t process)
{
    g_array_set_size(tally->health, MAX(tally->health->len, process + 1));
    return &g_array_index(tally->health, struct health, process);
}

void tally_merge(struct tally *into, const struct tally *from)
{
    into->missed += from->missed;
    for (uint32_t series = 0; series < from->figures->len; series++)
        if (from->figures->pdata[series])
            figures_merge(tally_figures(into, series), from->figures->pdata[series]);
    for (uint32_t queue = 0; queue < from->loads->len; queue++)
        load_merge(tally_load(into, queue), &g_array_index(from->loads, struct load, queue));
    for (uint32_t queue = 0; queue < from->waits->len; queue++)
        histogram_merge(tally_waits(into, queue),
                        &g_array_index(from->waits, struct histogram, queue));
    shares_merge(&into->shares, &from->shares, 1);
    uses_merge(&into->uses, &from->uses);
    for (uint32_t process = 0; process < from->health->len; process++)
        health_merge(tally_health(into, process),
                     &g_array_index(from->health, struct health, process));
}

size_t tally_bytes(const struct tally *tally)
{
    const size_t bookkeeping = 128; /* of malloc and GArray */
    size_t bytes =
        tally->figures->len * sizeof(void *) + tally->health->len * sizeof(struct health);
    bytes += shares_bytes(&tally->shares) + interned_bytes(&tally->uses);
    for (uint32_t queue = 0; queue < tally->waits->len; queue++)
        bytes += g_array_index(tally->waits, struct histogram, queue).size * sizeof(uint64_t);
    for (uint32_t series = 0; series < tally->figures->len; series++) {
        const struct figures *figures = tally->figures->pdata[series];
        if (figures)
            bytes += sizeof *figures + bookkeeping + figures->lengths.size * sizeof(uint64_t) +
                     figures->callers->len * sizeof(struct caller);
    }
    return bytes;
}

void tally_archive(struct archive *archive, struct tally *tally, const struct sizes *sizes)
{
    ARCHIVE(archive, tally->missed);
    archive_array(archive, tally->loads);
    archive_array(archive, tally->health);
    shares_archive(archive, &tally->shares, sizes);
    uses_archive(archive, &tally->uses, sizes);
    for (uint32_t queue = 0; queue < sizes->queues; queue++)
        histogram_archive(archive, tally_waits(tally, queue));
    for (uint32_t index = 0; index < sizes->series; index++) {
        struct figures *figures = tally_figures(tally, index);
        ARCHIVE(archive, figures->sums);
        histogram_archive(archive, &figures->lengths);
        archive_array(archive, figures->callers);
        for (uint32_t i = 0; i < figures->callers->len; i++) {
            uint32_t name = g_array_index(figures->callers, struct caller, i).name;
            archive_require(archive, name < sizes->names || name == NO_NAME);
        }
    }
}
