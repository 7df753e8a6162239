/*
 * A mark is a point between two commands. The GPU writes its time there, and a breadcrumb that
 * says that it has come so far.
 *
 * Marks are taken in chunks, each of which is some queries and a page of memory that the host can
 * read. A command buffer's marks are the same each time that it runs, so every run copies their
 * times to chunks of its own. The host never has to be in time to read a query, nor to wait for it.
 */
#ifndef GPU_VULKAN_MARKS_H
#define GPU_VULKAN_MARKS_H

#include "gpu/vulkan/devices.h"

#define CHUNK_MARKS 16
#define CHUNK_LIMIT 32768

/* The counters of a statistics query, in order. */
#define STATISTICS_COUNT 8
extern const char *const statistics_names[STATISTICS_COUNT];

struct page {
    uint64_t results[CHUNK_MARKS];
    uint32_t begun[CHUNK_MARKS];    /* the GPU has gone on to what follows the mark */
    uint32_t finished[CHUNK_MARKS]; /* all that came before it has ended */
};

struct chunk {
    struct chunk *next;
    struct block *block;
    volatile struct page *page;
    const struct marks *owner;
    uint32_t index;
    uint32_t used;
    bool statistics; /* it is one such query, in place of marks */
    bool further;    /* it counts in the device's `further_chunks` */
};

/* Chunks in order; some may belong to another list. A mark's number is its place in them all. */
struct marks {
    struct chunk **chunks;
    uint32_t count;
    uint32_t room;
};

#define NO_MARK UINT32_MAX

/* Each fails if chunks or memory have run out. Those for a `recording` may take only some. */
bool marks_add_chunk(struct device *device, struct marks *marks, bool recording);
uint32_t marks_add(struct device *device, struct marks *marks, bool recording);
bool marks_borrow(struct marks *marks, const struct marks *from);

/* Empties the list. */
void marks_release(struct device *device, struct marks *marks);
void marks_destroy(struct device *device);

void marks_write_time(const struct device *device, VkCommandBuffer buffer,
                      const struct marks *marks, uint32_t mark);

/* After its time. False if that cannot be done here. */
bool marks_write_crumb(const struct device *device, VkCommandBuffer buffer,
                       const struct marks *marks, uint32_t mark, bool in_pass);

/* Returns the mark to read the counters at, or NO_MARK. */
uint32_t marks_begin_statistics(struct device *device, VkCommandBuffer buffer, struct marks *marks);
void marks_end_statistics(const struct device *device, VkCommandBuffer buffer,
                          const struct marks *marks, uint32_t mark);

/* Before the marks are written again. With no command buffer, the host does it. */
void marks_reset(const struct device *device, VkCommandBuffer buffer, const struct marks *marks,
                 bool crumbs);

/* After they have been, to as many chunks. With no command buffer, the host does it. */
void marks_copy(const struct device *device, VkCommandBuffer buffer, const struct marks *marks,
                struct chunk *const *to);

/* Orders our writes so far to both lists before later ones, and before the host's reads. */
void marks_publish(const struct device *device, VkCommandBuffer buffer, const struct marks *one,
                   const struct marks *other);

/* After the device is lost: turns the queue's checkpoints into breadcrumbs. */
void marks_read_checkpoints(const struct queue *queue);

#endif
