/*
 * How much is timed. It does not depend on whether anybody is watching, so a command buffer that
 * was recorded before a viewer came has its marks, and a crash has its breadcrumbs.
 *
 * Within the budget, submissions come first and their parts second. Each has an account that the
 * budget fills and the work empties. When the parts' is empty, buffers are recorded without marks
 * until it has filled again.
 */
#ifndef GPU_VULKAN_POLICY_H
#define GPU_VULKAN_POLICY_H

#include "gpu/vulkan/devices.h"

/* Reads the settings, fills the accounts and tells viewers. */
void policy_follow(void);

void policy_end_frame(void);

uint32_t policy_setting(enum setting_id id);
bool policy_watched(void);

/* The most marks that a recording which begins now may have. */
uint32_t policy_marks(bool used_once);

/* Whether commands are too many for every draw to be listed. */
bool policy_crowded(void);

enum timing {
    TIMING_NONE,
    TIMING_WHOLE,
    TIMING_PARTS
};

enum timing policy_timing(bool has_marks);

struct expense {
    enum timing timing;
    int64_t time; /* on the submitting thread */
    uint32_t actions;
    uint32_t repeats; /* those of them that were only counted */
    uint32_t joints;
    uint32_t marks_made;
    uint32_t marks_wanted;
};

/* Returns whether it is a sample. Until the first savings run out all is timed, and as that is the
 * warm-up, it should stand for nothing else. */
bool policy_charge(const struct device *device, struct expense expense);

#endif
