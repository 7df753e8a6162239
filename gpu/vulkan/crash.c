#include "gpu/vulkan/crash.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/vulkan/pipelines.h"
#include "gpu/vulkan/storage.h"
#include "gpu/vulkan/trail.h"

/* For stuck work, in one process. */
#define REPORT_LIMIT 4

#define FAULT_LIMIT 64
#define VENDOR_DATA_LIMIT (256U << 20)

/* Returns whether it is whole on the disk, as the machine may go down with its GPU. */
static bool save(const char *folder, const char *name, const void *data, size_t size)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "we");
    bool whole =
        file && fwrite(data, 1, size, file) == size && !fflush(file) && !fsync(fileno(file));
    return file && !fclose(file) && whole;
}

/* False past the pipeline's last. The program may still be running, and destroy it. */
static bool hold_shader(const struct device *device, VkPipeline handle, uint32_t stage,
                        struct shader **shader)
{
    pthread_mutex_lock(&objects_lock);
    const struct pipeline *pipeline = objects_data(device, VK_OBJECT_TYPE_PIPELINE, HANDLE(handle));
    bool found = pipeline && stage < pipeline->count;
    *shader = found ? shader_hold(pipeline->stages[stage].shader) : NULL;
    pthread_mutex_unlock(&objects_lock);
    return found;
}

static void write_shaders(FILE *file, const char *folder, const struct device *device,
                          const struct suspects *suspects)
{
    fputs(suspects->pipeline_count ? "\nShaders of what was running\n" : "", file);
    for (uint32_t i = 0; i < suspects->pipeline_count; i++) {
        fputs("  ", file);
        trail_write_text(file, backend->site_name(suspects->pipeline_sites[i]));
        fputc(':', file);
        struct shader *shader;
        for (uint32_t k = 0; hold_shader(device, suspects->pipelines[i], k, &shader); k++) {
            char name[32];
            snprintf(name, sizeof name, "%016" PRIx64 ".spv", shader ? shader->hash : 0);
            bool saved = shader && shader->size && save(folder, name, shader->code, shader->size);
            fprintf(file, " %s%s", name, saved ? "" : " (not saved)");
            shader_release(shader);
        }
        fputc('\n', file);
    }
}

static void write_frames(FILE *file, struct frames *frames)
{
    fputs("\nThe last frames\n     frame        ms  submissions     draws  dispatches  barriers"
          "     binds    passes    copies  bytes copied\n",
          file);
    pthread_mutex_lock(&frames->lock);
    for (uint64_t number = frames->number < FRAMES_KEPT ? 0 : frames->number - FRAMES_KEPT + 1;
         number <= frames->number; number++) {
        const struct frame *frame = &frames->ring[number % FRAMES_KEPT];
        const uint32_t *count = frame->summary.count;
        int64_t length = (frame->ended ? frame->ended : clock_now()) - frame->began;
        if (frame->submissions)
            fprintf(file, "%10" PRIu64 "%10.3f%13u%10u%12u%10u%10u%10u%10u%14" PRIu64 "\n",
                    number + 1, (double)length / MILLISECOND, frame->submissions,
                    count[SUMMARY_DRAWS], count[SUMMARY_DISPATCHES], count[SUMMARY_BARRIERS],
                    count[SUMMARY_BINDS], count[SUMMARY_PASSES], count[SUMMARY_COPIES],
                    frame->summary.bytes);
    }
    pthread_mutex_unlock(&frames->lock);
}

static void write_fault(FILE *file, const char *folder, const struct device *device)
{
    static const char *const kinds[] = {"address",
                                        "invalid read",
                                        "invalid write",
                                        "invalid execution",
                                        "instruction pointer",
                                        "invalid instruction pointer",
                                        "faulting instruction"};
    static VkDeviceFaultAddressInfoEXT addresses[FAULT_LIMIT];
    static VkDeviceFaultVendorInfoEXT vendor[FAULT_LIMIT];
    VkDeviceFaultCountsEXT counts = {.sType = VK_STRUCTURE_TYPE_DEVICE_FAULT_COUNTS_EXT};
    if (!device->has.fault ||
        device->next.GetDeviceFaultInfoEXT(device->handle, &counts, NULL) < 0) {
        fputs("\nThe driver gives no VK_EXT_device_fault data.\n", file);
        return;
    }
    VkDeviceFaultInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DEVICE_FAULT_INFO_EXT,
                                 .pAddressInfos = addresses,
                                 .pVendorInfos = vendor};
    if (counts.vendorBinarySize && counts.vendorBinarySize <= VENDOR_DATA_LIMIT)
        info.pVendorBinaryData = malloc(counts.vendorBinarySize);
    counts.vendorBinarySize = info.pVendorBinaryData ? counts.vendorBinarySize : 0;
    counts.addressInfoCount = counts.vendorInfoCount = FAULT_LIMIT;
    if (device->next.GetDeviceFaultInfoEXT(device->handle, &counts, &info) >= 0) {
        fputs("\nThe driver says: ", file);
        trail_write_text(file, info.description);
        for (uint32_t i = 0; i < counts.addressInfoCount; i++)
            fprintf(file, "\n  %s at 0x%" PRIx64 ", to within %" PRIu64 " bytes",
                    kinds[(size_t)addresses[i].addressType < COUNT(kinds) ? addresses[i].addressType
                                                                          : 0],
                    addresses[i].reportedAddress, addresses[i].addressPrecision);
        for (uint32_t i = 0; i < counts.vendorInfoCount; i++) {
            fprintf(file, "\n  code 0x%" PRIx64 ", data 0x%" PRIx64 ": ", vendor[i].vendorFaultCode,
                    vendor[i].vendorFaultData);
            trail_write_text(file, vendor[i].description);
        }
        if (info.pVendorBinaryData &&
            save(folder, "vendor.bin", info.pVendorBinaryData, counts.vendorBinarySize))
            fputs("\n  The vendor's own data is in vendor.bin.", file);
        fputc('\n', file);
    }
    free(info.pVendorBinaryData);
}

static void write_heading(FILE *file, const struct device *device, const char *summary)
{
    trail_write_text(file, summary);
    fputs("\n\nProgram:     ", file);
    trail_write_text(file, program_invocation_name);
    fprintf(file, ", pid %d\nGPU:         ", getpid());
    trail_write_text(file, device->properties.deviceName);
    fprintf(file, ", driver 0x%x\nBreadcrumbs: %s\n", device->properties.driverVersion,
            device->has.markers ? "buffer markers"
            : device->has.checkpoints
                ? "checkpoints, which can be read only once the device is lost"
                : "copies of timestamps, which cannot go inside a pass");
    fputs("             They lie around what is timed. For more, give --set gpu=full and --set "
          "draws=on.\n",
          file);
}

static void summarise(char *text, size_t size, int64_t stuck, const struct suspects *suspects)
{
    int used = stuck ? snprintf(text, size, "Vulkan work stuck for %" PRId64 " s", stuck / SECOND)
                     : snprintf(text, size, "Vulkan device lost");
    if (suspects->count > 1)
        used += snprintf(text + used, size - (size_t)used,
                         " at one of %u commands, the first being", suspects->count);
    if (suspects->count)
        snprintf(text + used, size - (size_t)used, "%s %s", suspects->count > 1 ? "" : " at",
                 suspects->first);
    else if (suspects->waiting)
        snprintf(text + used, size - (size_t)used, ", waiting for a semaphore");
}

void crash_report(struct device *device, int64_t stuck)
{
    static int reports;
    if (stuck && reports >= REPORT_LIMIT)
        return;
    char what[32];
    char folder[PATH_MAX];
    snprintf(what, sizeof what, "%s-%d", stuck ? "stuck" : "lost", ++reports);
    int error = errno;
    int failure = storage_path(what, folder) && mkdir(folder, 0700) == 0 ? 0 : errno;

    /* The summary comes first, but is known last. */
    char *body = NULL;
    char *whole = NULL;
    size_t size;
    struct suspects suspects = {0};
    char summary[sizeof suspects.first + 80];
    FILE *file = open_memstream(&body, &size);
    for (struct queue *queue = device->queues; file && queue; queue = queue->next)
        trail_write(file, queue, &suspects);
    summarise(summary, sizeof summary, stuck, &suspects);
    if (file && !fclose(file) && !failure && (file = open_memstream(&whole, &size))) {
        write_heading(file, device, summary);
        if (!stuck)
            write_fault(file, folder, device);
        fputs(body, file);
        write_shaders(file, folder, device, &suspects);
        write_frames(file, &device->frames);
        failure = !fclose(file) && save(folder, "report.txt", whole, size) ? 0 : errno;
    }
    char *text = NULL;
    if (asprintf(&text, failure ? "%s (cannot write a report in %s: %s)" : "%s (see %s/report.txt)",
                 summary, folder, strerror(failure)) > 0) {
        backend->record(stuck ? RECORD_ALERT : RECORD_GPU_FAULT, &(uint64_t){0}, 1, text,
                        strlen(text));
        free(text);
    }
    free(body);
    free(whole);
    errno = error;
}
