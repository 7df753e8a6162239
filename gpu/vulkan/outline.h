/*
 * A submission as a tree of actions, laid out in order, with the marks between them.
 *
 * A place in a submission is the number of commands that do work before it. An action is timed if
 * there is a mark at the place where it begins and at the one where it ends.
 *
 * Vulkan lets a label end in another pass, buffer or submission than it began in. To fit the tree,
 * whatever outlasts the action that it is in is cut into pieces.
 */
#ifndef GPU_VULKAN_OUTLINE_H
#define GPU_VULKAN_OUTLINE_H

#include "gpu/vulkan/submission.h"

/* Labels deeper than this are left out. */
#define LABEL_DEPTH 200
#define NO_NODE UINT32_MAX

/* The labels that are open on a queue between submissions. */
struct carried {
    uint32_t count;
    uint32_t too_deep;
    uint16_t sites[LABEL_DEPTH];
    int64_t earlier[LABEL_DEPTH];
};

struct node {
    const struct action *action;   /* NULL for the submission, its buffers and carried labels */
    const struct action *pipeline; /* that of the draws that it is among, or its own; or NULL */
    const struct action *pass;
    const volatile uint64_t *statistics;
    uint32_t from; /* places */
    uint32_t to;
    uint32_t first_mark; /* NO_MARK unless it begins or ends with a joint */
    uint32_t last_mark;
    uint32_t parent;
    uint32_t previous; /* piece */
    uint32_t flags;    /* as in a record */
    uint16_t site;
    uint8_t class;
    uint8_t depth;
    int64_t earlier; /* as ACTION_EARLIER */
    int64_t start;
    int64_t end;
};

struct mark {
    uint32_t place;
    bool crumb;
    bool begun;
    bool finished;
    const volatile uint64_t *stamp; /* NULL if it was not copied */
    int64_t time;
};

struct outline {
    struct node *nodes;
    struct mark *marks;
    uint32_t node_count;
    uint32_t mark_count;
    uint32_t omitted;
    uint32_t open[LABEL_DEPTH]; /* the last pieces of the labels that are carried on */
};

/* Valid until the next call; NULL if there is no memory. Moves `carried` on, but for the times. */
struct outline *outline_build(const struct submission *submission, struct carried *carried);

/* Once the marks have their times: gives the nodes theirs. Only marks with a stamp count. */
void outline_time(struct outline *outline, struct carried *carried);

/* COMMAND_NONE if it is no command of the program's. */
enum command outline_command(const struct node *node);

#endif
