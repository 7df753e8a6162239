/* The parts of the Vulkan layer that need no driver. */
#include <glib.h>
#include <math.h>

#include "gpu/vulkan/clocks.h"
#include "gpu/vulkan/formats.h"

enum {
    STAMPS = 8,
    SUBMISSIONS = 200
};

/* A GPU's counter, whose pace is a little off. */
struct counter {
    struct gpu_clock clock;
    double pace;
    uint64_t origin;
};

static struct counter any_counter(GRand *random, bool calibrated, struct anchor *anchor)
{
    static const uint32_t bits[] = {32, 36, 48, 63, 64};
    static const double periods[] = {1, 10, 52.083, 83.333};
    struct gpu_clock clock = {bits[g_rand_int_range(random, 0, G_N_ELEMENTS(bits))],
                              periods[g_rand_int_range(random, 0, G_N_ELEMENTS(periods))],
                              calibrated, anchor};
    /* It wraps within the first seconds. */
    return (struct counter){clock, 1 + g_rand_double_range(random, -5e-5, 5e-5),
                            -(uint64_t)(g_rand_double_range(random, 1e9, 3e9) / clock.period)};
}

static uint64_t read_counter(const struct counter *counter, int64_t time)
{
    uint64_t ticks =
        counter->origin + (uint64_t)((double)time * counter->pace / counter->clock.period);
    return ticks & UINT64_MAX >> (64 - counter->clock.valid_bits);
}

/* Work begins 5 to 20 us after it is submitted, or in one case of four up to 10 ms after. */
static void check_submissions(GRand *random, bool calibrated, double tolerance)
{
    struct anchor anchor = {0};
    struct counter counter = any_counter(random, calibrated, &anchor);
    int64_t now = SECOND;
    for (int submission = 0; submission < SUBMISSIONS; submission++) {
        int64_t submitted = now;
        int64_t times[STAMPS];
        int64_t stamps[STAMPS];
        now += g_rand_int_range(random, 5000, submission % 4 == 3 ? 10000000 : 20000);
        for (int i = 0; i < STAMPS; now += g_rand_int_range(random, 0, 5000000), i++)
            stamps[i] = (int64_t)read_counter(&counter, times[i] = now);
        if (calibrated)
            anchor = (struct anchor){read_counter(&counter, now), now};
        clocks_convert(counter.clock, (struct time_bounds){submitted, now, true}, stamps, STAMPS);
        g_assert_cmpint(stamps[0], >=, submitted);
        for (int i = 0; i < STAMPS; i++) {
            double length = (double)(times[i] - times[0]);
            g_assert_cmpfloat_with_epsilon((double)(stamps[i] - stamps[0]), length,
                                           200 + 1e-4 * length);
            g_assert_cmpfloat_with_epsilon((double)stamps[i], (double)times[i], tolerance);
        }
    }
}

static void calibrated_times_survive_wrap_and_drift(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 100; round++)
        check_submissions(random, true, 3000);
}

static void times_follow_from_submissions_without_calibration(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 100; round++)
        check_submissions(random, false, 40000);
}

static void work_may_outlast_a_turn_of_the_counter(void)
{
    struct anchor anchor;
    struct counter counter = {{32, 1, true, &anchor}, 1, 12345};
    int64_t start = SECOND + 10000;
    int64_t end = start + 10 * SECOND;
    int64_t stamps[] = {(int64_t)read_counter(&counter, start),
                        (int64_t)read_counter(&counter, end)};
    anchor = (struct anchor){read_counter(&counter, end + 1000), end + 1000};
    clocks_convert(counter.clock, (struct time_bounds){SECOND, end + 1000, true}, stamps, 2);
    g_assert_cmpint(stamps[0], ==, start);
    g_assert_cmpint(stamps[1], ==, end);
}

static void any_stamps_give_times_in_order(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 10000; round++) {
        struct anchor anchor = {g_rand_int(random), SECOND};
        int64_t stamps[STAMPS];
        for (int i = 0; i < STAMPS; i++)
            stamps[i] = (int64_t)((uint64_t)g_rand_int(random) << g_rand_int_range(random, 0, 33));
        clocks_convert(any_counter(random, round % 2, &anchor).clock,
                       (struct time_bounds){SECOND, 2 * SECOND, true}, stamps, STAMPS);
        g_assert_cmpint(stamps[0], >=, SECOND);
        g_assert_cmpint(stamps[STAMPS - 1], <=, 3 * SECOND);
        for (int i = 1; i < STAMPS; i++)
            g_assert_cmpint(stamps[i], >=, stamps[i - 1]);
    }
}

static void copies_have_the_sizes_in_the_specification(void)
{
    static const struct {
        VkFormat format;
        VkImageAspectFlags aspects;
        int bytes; /* of 10 by 10 texels */
    } all[] = {{VK_FORMAT_R4G4_UNORM_PACK8, 0, 100},
               {VK_FORMAT_R5G6B5_UNORM_PACK16, 0, 200},
               {VK_FORMAT_B8G8R8_SRGB, 0, 300},
               {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 0, 400},
               {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, 0, 400},
               {VK_FORMAT_R10X6G10X6_UNORM_2PACK16, 0, 400},
               {VK_FORMAT_R64G64B64A64_SFLOAT, 0, 3200},
               {VK_FORMAT_D16_UNORM, VK_IMAGE_ASPECT_DEPTH_BIT, 200},
               {VK_FORMAT_D24_UNORM_S8_UINT, VK_IMAGE_ASPECT_DEPTH_BIT, 400},
               {VK_FORMAT_D32_SFLOAT_S8_UINT, VK_IMAGE_ASPECT_STENCIL_BIT, 100},
               {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, 0, 9 * 8},
               {VK_FORMAT_BC7_UNORM_BLOCK, 0, 9 * 16},
               {VK_FORMAT_ETC2_R8G8B8A1_UNORM_BLOCK, 0, 9 * 8},
               {VK_FORMAT_ETC2_R8G8B8A8_UNORM_BLOCK, 0, 9 * 16},
               {VK_FORMAT_EAC_R11G11_UNORM_BLOCK, 0, 9 * 16},
               {VK_FORMAT_ASTC_10x5_SRGB_BLOCK, 0, 2 * 16},
               {VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, 0, 0},
               {VK_FORMAT_MAX_ENUM - 1, 0, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_assert_cmpuint(
            format_bytes(format_name(all[i].format), all[i].aspects, (VkExtent3D){10, 10, 1}), ==,
            all[i].bytes);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/clocks/calibrated", calibrated_times_survive_wrap_and_drift);
    g_test_add_func("/clocks/uncalibrated", times_follow_from_submissions_without_calibration);
    g_test_add_func("/clocks/long", work_may_outlast_a_turn_of_the_counter);
    g_test_add_func("/clocks/nonsense", any_stamps_give_times_in_order);
    g_test_add_func("/formats/sizes", copies_have_the_sizes_in_the_specification);
    return g_test_run();
}
