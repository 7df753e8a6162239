#include "gpu/vulkan/policy.h"

/* Nanoseconds that are spent in the driver and on the GPU, where they cannot be timed. See "Vulkan
 * tracing" in docs/performance.md. */
struct prices {
    int64_t signal;
    int64_t joint;
    int64_t mark;
    int64_t portable_crumb;
};

static const struct prices on_gpu = {500, 9000, 2300, 3000};
static const struct prices on_cpu = {300, 35000, 20000, 12000};

#define COUNTING_COST 1
#define LISTING_COST 10

/* Of the budget; the rest is for zones. */
#define WHOLE_SHARE 0.3
#define PARTS_SHARE 0.3
#define LISTING_SHARE 0.05

/* Amounts, as the time that earns them. The grant lets a short program be timed whole. Savings are
 * small, or work that comes in bursts would pay for the pauses too. Greater debts are forgiven, as
 * they may come from a time under gpu=full. */
#define OPENING_GRANT (2 * SECOND)
#define SAVINGS (100 * MILLISECOND)
#define DEBT_LIMIT (8 * SECOND)

/* A buffer that may be submitted for ever pays for its marks for ever. */
#define LASTING_MARKS 32
#define PASSING_MARKS 1024

static _Atomic uint32_t settings[SETTING_COUNT];
static _Atomic bool watched;
static _Atomic bool parts; /* not on and off within a frame, which would favour its start */
static _Atomic bool sampling;
static _Atomic int64_t whole_account;
static _Atomic int64_t parts_account;
static _Atomic int64_t listing_account; /* as if all were listed */

/* Since the last round. */
static _Atomic uint64_t cost;
static _Atomic uint64_t full_cost;
static _Atomic uint32_t submissions;
static _Atomic uint32_t timed;
static _Atomic bool spared;

uint32_t policy_setting(enum setting_id id)
{
    return RELAXED(settings[id]);
}

bool policy_watched(void)
{
    return RELAXED(watched);
}

static bool unlimited(void)
{
    uint32_t mode = policy_setting(SETTING_GPU);
    return mode == GPU_FULL || (mode == GPU_AUTO && (policy_setting(SETTING_DRAWS) ||
                                                     policy_setting(SETTING_STATISTICS)));
}

uint32_t policy_marks(bool used_once)
{
    return unlimited()       ? UINT32_MAX
           : !RELAXED(parts) ? 0
           : used_once       ? PASSING_MARKS
                             : LASTING_MARKS;
}

bool policy_crowded(void)
{
    return RELAXED(listing_account) < 0;
}

enum timing policy_timing(bool has_marks)
{
    static __thread uint32_t random;
    random = random * 1664525 + 1013904223;
    uint32_t rate = policy_setting(SETTING_GPU_SAMPLE);
    bool chosen = rate == GPU_SAMPLE_AUTO ? RELAXED(whole_account) > 0 : (random >> 12) % rate == 0;
    if (unlimited() || (has_marks && RELAXED(parts)))
        return TIMING_PARTS;
    if (!chosen)
        return TIMING_NONE;
    return policy_setting(SETTING_GPU) == GPU_AUTO && (has_marks || RELAXED(parts)) ? TIMING_PARTS
                                                                                    : TIMING_WHOLE;
}

bool policy_charge(const struct device *device, struct expense expense)
{
    const struct prices *prices =
        device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? &on_cpu : &on_gpu;
    bool portable =
        policy_setting(SETTING_BREADCRUMBS) && !device->has.markers && !device->has.checkpoints;
    int64_t crumb = portable ? prices->portable_crumb : 0;
    int64_t mark = prices->mark + crumb;
    int64_t listing = (int64_t)(expense.actions - expense.repeats) * LISTING_COST;
    int64_t counting =
        expense.time + prices->signal + listing + (int64_t)expense.repeats * COUNTING_COST;
    int64_t joints =
        expense.joints * (prices->joint + (expense.timing == TIMING_PARTS ? crumb : 0));
    int64_t timing = expense.timing ? expense.time + joints : 0;
    bool on_credit = expense.timing == TIMING_PARTS && whole_account < 0;
    whole_account -= on_credit ? 0 : timing;
    parts_account -=
        expense.marks_made * mark + (expense.marks_made ? listing : 0) + (on_credit ? timing : 0);
    listing_account -= (int64_t)expense.actions * LISTING_COST;
    cost += (uint64_t)(counting + joints + expense.marks_made * mark);
    full_cost += (uint64_t)(counting + 2 * (prices->joint + crumb) + expense.marks_wanted * mark);
    submissions++;
    timed += expense.timing != TIMING_NONE;
    if (expense.timing != TIMING_PARTS || expense.marks_made < expense.marks_wanted)
        SET_RELAXED(spared, true);
    if (expense.timing != TIMING_PARTS || (expense.marks_wanted && !expense.marks_made))
        SET_RELAXED(sampling, true);
    return RELAXED(sampling);
}

static void fill(_Atomic int64_t *account, double share, int64_t elapsed, int64_t most)
{
    double rate = share * policy_setting(SETTING_BUDGET) / 1e6;
    int64_t before = *account;
    int64_t floor = (int64_t)(-rate * (double)DEBT_LIMIT);
    int64_t ceiling = (int64_t)(rate * (double)most);
    int64_t after = larger(before, floor) + (int64_t)(rate * (double)elapsed);
    *account += larger(smaller(after, ceiling), before) - before;
}

void policy_end_frame(void)
{
    if (RELAXED(parts) && parts_account <= 0)
        SET_RELAXED(parts, false);
}

/* What is shown is of the last second that had any work. */
static void tell_viewers(int64_t now)
{
    static int64_t since;
    static int64_t last_spared = -SECOND;
    static uint32_t rate = 1;
    static uint32_t share;
    last_spared = atomic_exchange(&spared, false) ? now : last_spared;
    if (now - since >= SECOND) {
        uint32_t count = atomic_exchange(&submissions, 0);
        uint32_t some = atomic_exchange(&timed, 0);
        double whole = (double)atomic_exchange(&full_cost, 0) / (double)(now - since);
        rate = count ? count / (some ? some : 1) : rate;
        share = count ? (uint32_t)(1e6 * (whole < 1 ? whole : 1)) : share;
        since = now;
    }
    uint32_t mode = policy_setting(SETTING_GPU);
    uint32_t state = mode == GPU_OFF ? GPU_STATE_OFF
                     : unlimited() || (mode == GPU_AUTO && now - last_spared > SECOND)
                         ? GPU_STATE_FULL
                         : GPU_STATE_LIGHT;
    backend->status(GPU_API_VULKAN, (uint32_t[GPU_STATUS_FIELDS]){state, rate, share},
                    atomic_exchange(&cost, 0));
}

void policy_follow(void)
{
    static int64_t before;
    struct settings in_force = {.value = {[SETTING_GPU_SAMPLE] = GPU_SAMPLE_AUTO}};
    SET_RELAXED(watched, backend->settings(&in_force));
    for (int id = 0; id < SETTING_COUNT; id++)
        if (RELAXED(settings[id]) != in_force.value[id])
            SET_RELAXED(settings[id], in_force.value[id]);
    int64_t now = clock_now();
    fill(&whole_account, WHOLE_SHARE, now - before, before ? SAVINGS : OPENING_GRANT);
    fill(&parts_account, PARTS_SHARE, now - before, before ? SAVINGS : OPENING_GRANT);
    fill(&listing_account, LISTING_SHARE, now - before, before ? SAVINGS : OPENING_GRANT);
    before = now;
    SET_RELAXED(parts, in_force.value[SETTING_GPU] == GPU_AUTO && parts_account > 0);
    tell_viewers(now);
}
