/*
 * A script is what one recording of a command buffer holds: its actions in order, and its marks.
 * It does not change once the recording has ended. Submissions and primary buffers keep it for as
 * long as they need it, so the program may record again at once.
 */
#ifndef GPU_VULKAN_SCRIPT_H
#define GPU_VULKAN_SCRIPT_H

#include "gpu/vulkan/marks.h"
#include "transport/arguments.h"

enum step {
    STEP_WORK,       /* one command */
    STEP_OPEN,       /* a label, a pass, or draws with one pipeline */
    STEP_CLOSE,      /* the innermost of that class */
    STEP_CALL,       /* a secondary buffer, whose marks are the caller's from `argument[0]` on */
    STEP_MARK,       /* `argument[0]`; `argument[1]` says whether it has a breadcrumb */
    STEP_STATISTICS, /* of the next action, at the mark in `argument[0]` */
};

struct action {
    uint8_t step;
    uint8_t class;
    uint8_t command;
    uint16_t site;    /* 0 if it has no figures of its own */
    uint16_t details; /* a label: a pipeline's shaders, or a pass's attachments */
    uint32_t argument[ARGUMENT_LIMIT];
    union {
        uint64_t bytes;
        uint64_t repeats; /* draws after this one that are not listed */
        VkPipeline pipeline;
        struct script *secondary;
    };
};

#define SHEET_ACTIONS 100

/* All but a script's last are full. */
struct sheet {
    struct sheet *next;
    struct action actions[SHEET_ACTIONS];
};

struct script {
    struct action *end; /* where the next action goes */
    struct action *limit;
    uint32_t
        counts[COMMAND_COUNT]; /* with those of its secondaries, as are `bytes` and its marks */
    uint64_t bytes;
    uint64_t repeats;      /* of its actions, and of its secondaries' */
    uint32_t omitted;      /* actions that there was no room for */
    uint32_t marks_wanted; /* if all were to be timed */
    uint32_t marks_made;
    struct marks marks;
    struct sheet *first;
    struct sheet *last;
    struct script **callees;
    uint32_t callee_count;

    struct device *device;
    uint32_t family;
    _Atomic uint32_t holders;
    bool has_labels;
    bool has_crumbs;
    bool has_passes;
    bool resumes;        /* its first pass goes on from an earlier buffer */
    bool suspends;       /* its last one goes on in a later buffer */
    uint64_t last_run;   /* the ticket of a submission */
    struct joint *reset; /* readies its marks where no other joint does */
};

/* NULL if there is no memory. */
struct script *script_new(struct device *device, uint32_t family);
struct script *script_hold(struct script *script);
void script_release(struct script *script);

/* False if actions have taken all the memory that they may. */
bool script_grow(struct script *script);

static inline void script_add(struct script *script, struct action action)
{
    if (ZT_LIKELY_(script->end != script->limit) || script_grow(script))
        *script->end++ = action;
}

/* Takes on a secondary buffer's counts and marks, and adds the action that runs it. */
void script_call(struct script *script, struct script *secondary, uint16_t site);

#define EACH_ACTION(script, action)                                                                \
    for (const struct sheet *sheet_ = (script)->first; sheet_; sheet_ = sheet_->next)              \
        for (const struct action *action = sheet_->actions;                                        \
             action < (sheet_->next ? sheet_->actions + SHEET_ACTIONS : (script)->end); action++)

#endif
