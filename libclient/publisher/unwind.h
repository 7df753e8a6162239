/* Steps from a function to its caller by the call frame information that exceptions use, which
 * stripped files have too. It never guesses. */
#ifndef PUBLISHER_UNWIND_H
#define PUBLISHER_UNWIND_H

#include "libclient/snapshot.h"
#include "transport/libraries.h"

struct unwinder {
    struct registers registers;
    bool exact; /* `pc` is where the thread was stopped, and not a return address */
    const uint8_t *stack;
    uint64_t base; /* the address of that */
    size_t size;
};

enum unwound {
    UNWOUND_CALLER,
    UNWOUND_OUTERMOST,
    UNWOUND_FAILED
};

/* A return address may be past the end of the function that made the call. */
static inline uint64_t unwind_address(const struct unwinder *unwinder)
{
    return unwinder->registers.pc - !unwinder->exact;
}

/* `rules` are those for unwind_address(). */
enum unwound unwind_step(struct unwinder *unwinder, Dwarf_Frame *rules);

#endif
