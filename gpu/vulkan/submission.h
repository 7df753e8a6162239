/* One batch of the program's command buffers, from its submission until it has been reported. */
#ifndef GPU_VULKAN_SUBMISSION_H
#define GPU_VULKAN_SUBMISSION_H

#include "gpu/vulkan/policy.h"
#include "gpu/vulkan/script.h"

/* One execution of a command buffer. */
struct run {
    VkCommandBuffer handle;
    struct script *script; /* NULL if it was not followed */
    uint16_t site;
    bool separable;   /* no pass is suspended before it */
    uint32_t mark;    /* of the joint before it, among the submission's own; or NO_MARK */
    uint32_t results; /* the first of the chunks that its marks are copied to; or NO_MARK */
};

struct submission {
    struct submission *next;
    struct queue *queue;
    uint64_t ticket;
    uint64_t progress; /* the value of the queue's semaphore once it has finished; 0 if none */
    uint64_t frame;
    int64_t submitted;
    int64_t blocked; /* as GPU_BLOCKED */
    uint16_t blocked_in;
    uint16_t site;
    struct origin origin;
    struct summary summary;
    struct expense expense;
    bool waits; /* for a semaphore */
    bool crumbs;
    bool sample;
    bool reported;
    uint32_t end_mark;
    struct marks own;
    struct marks results;
    struct joint *joints;
    uint32_t count;
    struct run runs[];
};

/* The caller fills in each run's handle. NULL if there is no memory. */
struct submission *submission_new(struct queue *queue, uint32_t count);

/* Writes the command buffers to submit, with ours among them, and returns how many they are: at
 * most twice as many and one. One that is not `followed` gets only what keeps its marks valid. */
uint32_t submission_prepare(struct submission *submission, bool followed, VkCommandBuffer *all);

/* The driver has accepted it. Counts its commands and hands it to the collector, or frees it. */
void submission_enter(struct submission *submission, int64_t own_time);

void submission_free(struct submission *submission);

/* The calling thread has waited that long for the GPU, in the zone that it has just left. */
void submission_note_wait(int64_t time, uint32_t zone);

#endif
