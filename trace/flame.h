/* Samples as a tree of functions: from the callers down, or from the innermost functions up. */
#ifndef TRACE_FLAME_H
#define TRACE_FLAME_H

#include "trace/model.h"

struct flame_choice {
    uint32_t process; /* or NONE for all that are shown */
    uint32_t thread;  /* or NONE */
    bool blocked;     /* where threads waited, in place of where they ran */
    bool bottom_up;
};

/* The first is the root, which has no function. */
struct branch {
    uint32_t parent;
    uint32_t function;
    uint32_t first_child; /* these two are 0 for none; children are in order of name */
    uint32_t next;
    uint32_t depth;
    uint32_t line; /* where it was most often found, roughly, among the stacks' lines */
    double line_lead;
    double time;
    double self;
    double count;
};

#define BRANCH(tree, index) (&g_array_index((tree)->items, struct branch, index))

struct interned flame_grow(const struct trace *trace, const struct interned *uses,
                           struct flame_choice choice);

/* NONE if the parent has no such child. */
uint32_t flame_child(const struct interned *tree, uint32_t parent, uint32_t function);

/* The time of the stacks that have a function with that text in its name. */
double flame_matching(const struct trace *trace, const struct interned *tree, const char *text);

/* Whether the use is of the chosen sort, thread and process. */
bool flame_takes(const struct trace *trace, const struct use *use, struct flame_choice choice);

#endif
