/* The actions of a frame or a submission, as a tree in order. They are read from the history. */
#ifndef TRACE_EVENTS_H
#define TRACE_EVENTS_H

#include "trace/model.h"

/* A text is NULL and a number NAN where there is none. */
struct event {
    const struct process *process;
    double id; /* from 1 */
    double depth;
    const char *queue;
    const char *class;
    const char *name;
    const char *command;
    const char *arguments;
    const char *pipeline;
    const char *shaders;
    const char *attachments;
    const char *statistics;
    const char *line; /* all in a few words, indented */
    double offset;    /* of its start, from the start of the list's stretch */
    double time;
    double bytes;
    bool continued; /* it began in an earlier buffer or submission */
    bool abridged;  /* a submission whose untimed actions were not sent */
    bool estimated;

    uint32_t lane;
    uint32_t ink;  /* the name that colours it, or NO_NAME */
    uint32_t size; /* how many events are inside it */
    uint64_t ticket;
};

/* What was submitted from the one time up to the other. */
struct stretch {
    uint32_t process;
    uint64_t frame;  /* its number, or 0 */
    uint64_t ticket; /* to take one submission alone; else 0 */
    int64_t from;
    int64_t to;
};

#define EVENT_LIMIT 250000

struct events {
    struct stretch stretch;
    GArray *all;
    uint64_t omitted; /* past the limit */
    char *summary;    /* counts of the commands, in words */
    GStringChunk *texts;
};

struct events *events_new(struct trace *trace, struct stretch stretch);
void events_free(struct events *events);

#define FRAME_LAST UINT64_MAX
#define FRAME_SLOWEST (UINT64_MAX - 1)

/* The series that a Vulkan program's frames are best taken from, or NONE. */
uint32_t events_series(const struct trace *trace);

/* `number` is from 1, or one of those two. The last is the latest whose work has been reported. */
bool events_find_frame(struct trace *trace, uint32_t series, uint64_t number,
                       struct stretch *stretch);

/* The GPU runs behind the program, so a frame is often slow because of an earlier one's work. This
 * gives the frame whose work ran through most of that one, or else that one. */
struct events *events_new_to_blame(struct trace *trace, uint32_t series, struct stretch frame);

#endif
