/*
 * Every call stack that has been seen, as one tree. A *unit* is an ELF file or a Python function, a
 * *spot* an address or a line in one, and a *node* a spot under its caller's node. A spot stands
 * for one *line* of source, or several where functions were inlined. Until a viewer has looked it
 * up, it stands for its file. Functions and files are names.
 */
#ifndef TRACE_STACKS_H
#define TRACE_STACKS_H

#include "trace/interned.h"
#include "transport/events.h"

struct trace;
struct source;

/* The first units, spots and nodes are the marks, by their codes. */
struct unit {
    uint64_t stamp;
    uint32_t file;
    uint32_t function; /* for an ELF file, what stands in for any */
    uint32_t kind;     /* enum code_kind */
    uint32_t pid;      /* of a process that has it */
};

struct spot {
    uint64_t offset;
    uint32_t unit;
    uint32_t padding;
    uint32_t first_line; /* the innermost */
    uint32_t line_count;
};

struct line {
    uint32_t function;
    uint32_t file; /* NONE if it is not known */
    uint32_t number;
};

struct node {
    uint32_t caller; /* NONE at the top; else an earlier one */
    uint32_t spot;
};

struct stacks {
    struct interned units;
    struct interned spots;
    struct interned nodes;
    GArray *lines;
};

void stacks_init(struct trace *trace);
void stacks_clear(struct stacks *stacks);
void stacks_archive(struct archive *archive, struct stacks *stacks, struct sizes *sizes);

void stacks_add_code(struct trace *trace, struct source *source, const struct record *record);
void stacks_add_symbol(struct trace *trace, const struct record *record);

/* Of a record's field, and of its text. Past the memory cap, they give marks. */
uint32_t stacks_spot(struct trace *trace, const struct source *source, uint64_t field);
uint32_t stacks_node(struct trace *trace, const struct source *source, const struct record *record);

#define STACKS_GETTER(type, array)                                                                 \
    static inline struct type *stacks_##type##_at(const struct stacks *stacks, uint32_t index)     \
    {                                                                                              \
        return &g_array_index(stacks->array, struct type, index);                                  \
    }
STACKS_GETTER(unit, units.items)
STACKS_GETTER(spot, spots.items)
STACKS_GETTER(node, nodes.items)
STACKS_GETTER(line, lines)

/* Goes through a stack's lines from the innermost out. Start with `{node}`. */
struct climb {
    uint32_t node;
    uint32_t inlined;
    const struct unit *unit; /* of the latest line */
};

/* NULL after the last. */
const struct line *stacks_climb(const struct stacks *stacks, struct climb *climb);

/* The innermost line that is the user's own: not in a library, nor in Python's installed packages.
 * Failing that, the innermost of Python, or outside libc. `callee` is the function that it was
 * calling, or NONE. */
const struct line *stacks_blame(const struct trace *trace, uint32_t node, uint32_t *callee);

/* As "file:line", or "". */
char *stacks_place(const struct trace *trace, const struct line *line);

/* A function that is only a mark, or a file whose addresses have no names. */
bool stacks_is_mark(const struct trace *trace, uint32_t function);

#endif
