/* cases NAME [NUMBER]: runs a case, then prints one line of JSON about what it executed. */
#include "cases.h"

#include <inttypes.h>

static uint64_t hash;
static uint32_t vendor;
static struct {
    const char *name;
    double nanoseconds;
} times[4];
static char extra[64];

void start_with(VkDeviceCreateInfo wishes)
{
    open_device(wishes);
    vendor = gpu.properties.vendorID;
    create_workload();
}

void start(void)
{
    VkPhysicalDeviceVulkan13Features third = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
                                              .synchronization2 = VK_TRUE,
                                              .dynamicRendering = VK_TRUE};
    VkPhysicalDeviceVulkan12Features second = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                               .pNext = &third, .timelineSemaphore = VK_TRUE};
    VkPhysicalDeviceVulkan11Features first = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES),
                                              .pNext = &second, .multiview = VK_TRUE};
    open_instance(VK_API_VERSION_1_3, true);
    start_with((VkDeviceCreateInfo){.pNext = &first});
}

void collect(void)
{
    CHECK(vkDeviceWaitIdle(gpu.device));
    hash = hash_buffer(hash_buffer(hash, workload.results), workload.readback);
}

void finish(void)
{
    collect();
    close_gpu();
}

void report_time(const char *name, double nanoseconds)
{
    int i = 0;
    while (times[i].name && strcmp(times[i].name, name) != 0)
        i++;
    times[i].name = name;
    times[i].nanoseconds += nanoseconds;
}

void report_number(const char *name, long number)
{
    snprintf(extra, sizeof extra, ", \"%s\": %ld", name, number);
}

static void print_report(void)
{
    printf("{\"hash\": \"%016" PRIx64 "\", \"vendor\": %u, ", hash, vendor);
    print_tally();
    printf(", \"times\": {");
    for (uint32_t i = 0; i < COUNT(times) && times[i].name; i++)
        printf("%s\"%s\": %.0f", i ? ", " : "", times[i].name, times[i].nanoseconds);
    printf("}%s}\n", extra);
}

int main(int argc, char **argv)
{
#define LIST_CASE(name, usual) {#name, case_##name, usual},
    static const struct {
        const char *name;
        void (*run)(long number);
        long usual;
    } all[] = {CASES(LIST_CASE)};
    for (uint32_t i = 0; argc > 1 && i < COUNT(all); i++) {
        if (strcmp(argv[1], all[i].name) == 0) {
            all[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : all[i].usual);
            finish();
            print_report();
            return 0;
        }
    }
    return 99;
}
