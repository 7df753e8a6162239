/* The parts of the CUDA module that need no GPU. Usage: test_cuda ACTIVITY_FILE */
#include <dlfcn.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/cuda/decode.h"
#include "gpu/cuda/infer.h"
#include "gpu/cuda/policy.h"
#include "gpu/cuda/redirect.h"
#include "transport/clock.h"
#include "transport/events.h"

static const char *activity_file;

/* The program ran ten rounds of a memset, a copy and two kernels of 1 and 2 ms, then one more copy.
 */
static void real_records_are_decoded(void)
{
    g_autofree char *bytes = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(activity_file, &bytes, &size, NULL));
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) streams = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) correlations = g_hash_table_new(NULL, NULL);
    uint32_t sizes[2];
    for (char *at = bytes; at < bytes + size; at += sizeof sizes + sizes[0] + sizes[1]) {
        memcpy(sizes, at, sizeof sizes);
        g_autofree CUpti_ActivityKernel9 *record = g_memdup2(at + sizeof sizes, sizes[0]);
        bool kernel = record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
        if (kernel)
            record->name = at + sizeof sizes + sizes[0];
        struct work work;
        g_assert_true(decode_record((const CUpti_Activity *)record, &work));
        g_hash_table_insert(counts, (char *)work.name,
                            (char *)g_hash_table_lookup(counts, work.name) + 1);
        g_hash_table_add(streams, GUINT_TO_POINTER(work.stream));
        g_assert_true(g_hash_table_add(correlations, GUINT_TO_POINTER(work.correlation)));
        g_assert_cmpuint(work.device, ==, 0);
        g_assert_cmpuint(work.bytes, ==, kernel ? 0 : 1 << 20);
        g_assert_cmpuint(work.flags, ==, kernel ? 0 : GPU_COPY);
        if (!kernel)
            continue;
        g_assert_cmpfloat_with_epsilon((double)(work.end - work.start),
                                       strstr(work.name, "Li1E") ? 1e6 : 2e6, 5e3);
        g_assert_true(work.grid == gpu_extent(1, 1, 1) && work.block == work.grid &&
                      work.registers && !work.shared);
        record->start = record->end = 0;
        g_assert_false(decode_record((const CUpti_Activity *)record, &work));
    }
    const char *tens[] = {"_ZN4demo4spinILi1EEEvl", "_ZN4demo4spinILi2EEEvl", "memset",
                          "memcpy HtoD"};
    for (size_t i = 0; i < G_N_ELEMENTS(tens); i++)
        g_assert_cmpint(GPOINTER_TO_INT(g_hash_table_lookup(counts, tens[i])), ==, 10);
    g_assert_cmpint(GPOINTER_TO_INT(g_hash_table_lookup(counts, "memcpy DtoH")), ==, 1);
    g_assert_cmpint(g_hash_table_size(streams), ==, 3);
}

static void nccl_is_known_by_name(void)
{
    g_assert_true(decode_kernel_flags(
        "_Z39ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgsStorageILm4096EE"));
    g_assert_true(decode_kernel_flags("ncclKernel_AllGather_RING_LL_Sum_int8_t"));
    g_assert_false(decode_kernel_flags("_Z15prepare_ncclish"));
}

static void inferred_places_are_possible(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 3000; round++) {
        struct placing items[40];
        size_t count = (size_t)g_rand_int_range(random, 1, G_N_ELEMENTS(items));
        int64_t time = 0;
        for (size_t i = 0; i < count; i++)
            items[i] = (struct placing){.submitted = time += g_rand_int_range(random, 1, 30000),
                                        .expected = g_rand_int_range(random, 0, 50000),
                                        .held = round % 5 == 0 && g_rand_boolean(random),
                                        .elastic = round % 7 == 0 && g_rand_boolean(random)};
        struct bounds bounds = {g_rand_int_range(random, 0, 20000),
                                time + g_rand_int_range(random, 20000, 900000), round % 2, 5000};
        infer_places(items, count, bounds);
        for (size_t i = 0; i < count; i++) {
            g_assert_cmpint(items[i].start, >=,
                            MAX(items[i].submitted, i ? items[i - 1].end : bounds.from));
            g_assert_true(items[i].start <= items[i].end && items[i].end <= bounds.until);
        }
        if (bounds.tight)
            g_assert_cmpint(items[count - 1].end, >=, bounds.until - 1);
    }
}

static void unexplained_time_goes_to_what_can_explain_it(void)
{
    const struct bounds bounds = {.until = SECOND, .tight = true};
    struct placing plain[] = {{.expected = MILLISECOND}, {.expected = 3 * MILLISECOND}};
    struct placing held[] = {{.expected = 1000}, {.expected = 1000, .held = true}};
    struct placing elastic[] = {{.expected = 1000, .elastic = true}, {.expected = 1000}};
    infer_places(plain, 2, bounds);
    infer_places(held, 2, bounds);
    infer_places(elastic, 2, bounds);
    g_assert_cmpfloat_with_epsilon((double)plain[0].end, SECOND / 4.0, MILLISECOND);
    g_assert_true(held[0].end < MILLISECOND && held[1].start == SECOND - 1000);
    g_assert_true(elastic[0].start < MILLISECOND && elastic[1].start == SECOND - 1000);
}

static bool full_after(struct policy *policy, int seconds, uint64_t launches, double busy)
{
    for (int i = 0; i < seconds; i++)
        policy_observe(policy, (struct workload){SECOND, (int64_t)(busy * SECOND), launches, 0},
                       0.01);
    return policy->full;
}

static void auto_goes_to_full_only_for_a_settled_job_that_it_fits(void)
{
    struct policy policy = {0};
    g_assert_false(full_after(&policy, 60, 20, 0.001)); /* starting up */
    g_assert_false(full_after(&policy, 60, 30000, 0.3));
    g_assert_false(full_after(&policy, 60, 5000, 0.5));
    g_assert_false(full_after(&policy, 2, 5000, 0.99));
    g_assert_true(full_after(&policy, 1, 5000, 0.99));
    g_assert_true(full_after(&policy, 60, 0, 0)); /* a checkpoint */
    g_assert_true(full_after(&policy, 1, 30000, 0.3));
    g_assert_false(full_after(&policy, 1, 30000, 0.3));
    g_assert_true(full_after(&policy, 3, 500, 0.2));
    double seldom = policy_light_cost(&policy);
    full_after(&policy, 1, 300000, 0.3);
    g_assert_cmpfloat(policy_light_cost(&policy), <, seldom);

    /* A pause does not make the next burst dearer. */
    uint32_t rate = policy_rate(&policy, MILLISECOND);
    full_after(&policy, 60, 0, 0);
    g_assert_cmpuint(policy_rate(&policy, MILLISECOND), ==, rate);
    g_assert_cmpint(policy_flush_interval(&policy), ==, 200 * MILLISECOND);
    full_after(&policy, 300, 100, 0.5);
    g_assert_cmpint(policy_flush_interval(&policy), <, 20 * MILLISECOND);
}

static pid_t impostor(void)
{
    return -7;
}

static void redirection_reaches_imports_and_later_lookups(void)
{
    g_assert_cmpint(getppid(), >, 0);
    g_assert_true(redirect("getppid", dlsym(RTLD_NEXT, "getppid"), (void *)impostor));
    g_assert_cmpint(getppid(), ==, -7);
    g_assert_true(dlsym(RTLD_NEXT, "getppid") == (void *)impostor);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    activity_file = argv[1];
    g_test_add_func("/real-records-are-decoded", real_records_are_decoded);
    g_test_add_func("/nccl-is-known-by-name", nccl_is_known_by_name);
    g_test_add_func("/inferred-places-are-possible", inferred_places_are_possible);
    g_test_add_func("/unexplained-time", unexplained_time_goes_to_what_can_explain_it);
    g_test_add_func("/auto-goes-to-full", auto_goes_to_full_only_for_a_settled_job_that_it_fits);
    g_test_add_func("/redirection", redirection_reaches_imports_and_later_lookups);
    return g_test_run();
}
