#include "trace/uses.h"

#include <math.h>

#include "trace/model.h"

#define USE_LIMIT (1U << 18)

void uses_add(struct interned *uses, struct use use)
{
    if (uses->items->len >= USE_LIMIT && interned_find(uses, &use) == NONE) {
        use.subject = use.kind <= USE_BLOCKED ? CODE_LOST : use.subject;
        use.thread = use.kind == USE_WAIT ? use.other = NONE : use.thread;
    }
    uint32_t count = uses->items->len;
    uint32_t index = interned_add(uses, &use);
    struct use *sums = &g_array_index(uses->items, struct use, index);
    if (index == count)
        return;
    sums->count += use.count;
    sums->time += use.time;
    sums->longest = fmax(sums->longest, use.longest);
}

void uses_merge(struct interned *into, const struct interned *from)
{
    EACH_ITEM(from->items, struct use, use)
        uses_add(into, *use);
}

void uses_archive(struct archive *archive, struct interned *uses, const struct sizes *sizes)
{
    interned_archive(archive, uses);
    EACH_ITEM(uses->items, struct use, use) {
        bool locking = use->kind >= USE_HOLD;
        archive_require(archive,
                        use->kind < USE_KIND_LIMIT &&
                            (locking ? index_or_none(use->thread, sizes->threads)
                                     : use->thread < sizes->threads) &&
                            use->subject < (locking ? sizes->locks : sizes->nodes) &&
                            (use->kind != USE_WAIT || index_or_none(use->other, sizes->threads)));
    }
}
