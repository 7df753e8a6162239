/* Turns a feed's snapshots and addresses into spots, telling viewers of the code that they are in.
 */
#ifndef PUBLISHER_STACKS_H
#define PUBLISHER_STACKS_H

#include "libclient/publisher/feed.h"

struct stack {
    uint32_t count;
    uint64_t spots[SPOT_LIMIT];
};

/* Whether the feed's process can be looked into from here. Its pid may be another namespace's. */
bool stacks_open(struct feed *feed);
void stacks_close(struct feed *feed);
void stacks_begin_pass(struct feed *feed);
void stacks_describe(struct feed *feed);

/* A snapshot whose parts need not lie together. */
struct sight {
    struct registers registers;
    const void *stack;
    size_t stack_size;
    const struct python_frame *frames;
    uint32_t frame_count;
    bool frames_cut;
};

/* All that it has within `size` bytes. */
struct sight stacks_sight(const struct snapshot *snapshot, size_t size);

/* Under Python frames, native ones are kept as far as the first that is the interpreter's. */
void stacks_unwind(struct feed *feed, const struct sight *sight, struct stack *stack);

/* 0 if it is in no file. */
uint64_t stacks_code_spot(struct feed *feed, uint64_t address);
uint64_t stacks_data_spot(struct feed *feed, uint64_t address);

#endif
