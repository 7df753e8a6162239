/* The inside of the history, shared by the code that builds it and the code that reads it. */
#ifndef TRACE_HISTORY_TREE_H
#define TRACE_HISTORY_TREE_H

#include "trace/history.h"

#define FANOUT 8
#define LEVELS 16

struct tree_node {
    struct {
        int64_t from;
        int64_t to;
        int64_t resolution;
        struct filter filter;
        uint64_t sketch_place;
        uint64_t first_place;
        uint64_t last_place;
    } is;
    GBytes *sketch;
    GByteArray *batches;
    struct tree_node *children[FANOUT]; /* all NULL in a chapter, or once forgotten */
};

struct history {
    struct trace *trace;
    struct history_file file;
    size_t limit;
    size_t batch_bytes;
    size_t level_bytes[LEVELS];
    GQueue held; /* chapters with batches in memory, oldest first */

    /* Nodes that have no parent yet. Higher levels are older. */
    struct tree_node *roots[LEVELS][FANOUT];
    uint32_t root_count[LEVELS];

    struct tree_node *open;
    struct sketch *sketch; /* of the open chapter */
    uint32_t spans;
    uint32_t spans_before_batch;
    size_t bytes;
    int64_t batch_time;
};

static inline bool node_touches(const struct tree_node *node, int64_t from, int64_t to)
{
    return node->is.to >= from && node->is.from <= to;
}

/* Adds what touches the range of a node's sketch, from memory or from the file. */
void history_add_node_sketch(struct history *history, const struct tree_node *node, int64_t from,
                             int64_t to, struct sketch *sketch);

#endif
