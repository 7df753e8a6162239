#include "gpu/vulkan/frames.h"

#include "gpu/vulkan/memory.h"
#include "gpu/vulkan/policy.h"
#include "gpu/vulkan/renderdoc.h"

static struct frame *current(struct frames *frames)
{
    return &frames->ring[frames->number % FRAMES_KEPT];
}

uint64_t frames_add(struct device *device, const struct summary *summary, int64_t submitted)
{
    struct frames *frames = &device->frames;
    pthread_mutex_lock(&frames->lock);
    struct frame *frame = current(frames);
    frame->began = frame->began ? frame->began : submitted - MICROSECOND;
    frame->submissions++;
    frame->summary.bytes += summary->bytes;
    for (int i = 0; i < SUMMARY_COUNTS; i++)
        frame->summary.count[i] += summary->count[i];
    frames->copies |= summary->bytes != 0;
    uint64_t number = frames->number;
    pthread_mutex_unlock(&frames->lock);
    return number;
}

static bool ends_frame(const struct device *device, enum boundary boundary)
{
    uint32_t wanted = policy_setting(SETTING_FRAME);
    if (wanted == FRAME_SUBMIT)
        return boundary == BOUNDARY_SUBMIT || boundary == BOUNDARY_FENCE;
    if (wanted == FRAME_PRESENT || device->instance->presents)
        return boundary == BOUNDARY_PRESENT;
    return boundary == BOUNDARY_FENCE || boundary == BOUNDARY_WAIT;
}

static void tell_viewers(const struct device *device, const struct frame *frame, bool presented)
{
    static _Atomic uint32_t sites[2];
    if (!RELAXED(sites[presented]))
        SET_RELAXED(sites[presented],
                    backend->site(SITE_FRAME, presented ? "present" : "submit", "", 0));
    uint64_t field[FRAME_FIELDS] = {[FRAME_SITE] = RELAXED(sites[presented]),
                                    [FRAME_END] = (uint64_t)frame->ended,
                                    [FRAME_LENGTH] =
                                        frame->began ? (uint64_t)(frame->ended - frame->began) : 0};
    backend->record(RECORD_FRAME, field, FRAME_FIELDS, NULL, 0);
    if (device->frames.copies && policy_setting(SETTING_GPU) != GPU_OFF)
        memory_plot(device, "bytes copied a frame", (double)frame->summary.bytes);
}

void frames_end(struct device *device, enum boundary boundary)
{
    if (!ends_frame(device, boundary))
        return;
    struct frames *frames = &device->frames;
    pthread_mutex_lock(&frames->lock);
    struct frame frame = *current(frames);
    bool ended = frame.submissions || boundary == BOUNDARY_PRESENT;
    if (ended) {
        frame.ended = current(frames)->ended = clock_now();
        frames->number++;
        *current(frames) = (struct frame){.began = frame.ended};
    }
    pthread_mutex_unlock(&frames->lock);
    if (ended)
        policy_end_frame();
    if (ended && policy_setting(SETTING_FRAME) != FRAME_MARK)
        tell_viewers(device, &frame, boundary == BOUNDARY_PRESENT);
    if (ended && device->instance->has_renderdoc)
        renderdoc_end_frame();
}
