/* The program's devices and queues. */
#ifndef GPU_VULKAN_DEVICES_H
#define GPU_VULKAN_DEVICES_H

#include "gpu/vulkan/clocks.h"
#include "gpu/vulkan/features.h"
#include "gpu/vulkan/frames.h"
#include "gpu/vulkan/objects.h"

#define FAMILY_LIMIT 16
#define QUEUE_LABEL_LIMIT 16

struct family {
    uint32_t queues;     /* that the program asked for */
    uint32_t valid_bits; /* of its timestamps; 0 if we cannot take any */
    bool resets;         /* it can reset and copy queries; if not, the host does */
    bool graphics;
    VkCommandPool pool;  /* for our own command buffers */
    struct joint *spare; /* of those */
};

struct queue {
    struct queue *next;
    struct device *device;
    VkQueue handle;
    uint32_t family;
    uint64_t number;

    /* For whichever thread is submitting. With an internally synchronised queue, several may try.
     */
    pthread_mutex_t lock;
    VkSemaphore progress; /* a timeline that each submission moves on; NULL if it has none */
    uint64_t calls;
    uint64_t last_waiting; /* the latest submission that waits for a semaphore */
    _Atomic uint64_t submitted;
    _Atomic uint64_t collected;
    _Atomic int64_t submitting; /* since when; else 0 */
    uint32_t label_count;
    uint16_t labels[QUEUE_LABEL_LIMIT];

    /* Under the device's lock. */
    struct submission *first;
    struct submission **last;

    /* The collector's. */
    struct carried *carried;
    struct anchor anchor;
    int64_t reached;         /* the end of the last submission reported */
    int64_t reached_exactly; /* of the last that was timed */
    int64_t typical[64];     /* the lengths of timed ones, by a hash of what they hold */
    int64_t moved;           /* when it was last seen to get anywhere */
    uint64_t position;       /* how far that was */
    int64_t examined;
    bool told_stuck;
};

struct device {
    struct device_functions next;
    struct device *later;
    VkDevice handle;
    struct instance *instance;
    VkPhysicalDevice gpu;
    PFN_vkSetDeviceLoaderData adopt; /* a dispatchable object of our own */
    struct features has;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t index; /* among the GPUs that the process has used */
    uint32_t site;
    struct family families[FAMILY_LIMIT];
    struct queue *_Atomic queues;
    _Atomic bool lost;
    _Atomic bool own_statistics; /* the program takes pipeline statistics itself */
    _Atomic bool own_timelines;  /* it has made a timeline semaphore */
    _Atomic int64_t heap_bytes[VK_MAX_MEMORY_HEAPS];
    _Atomic int64_t allocations;
    struct frames frames;
    struct anchor calibration;

    pthread_mutex_t pool_lock; /* for recording in the families' pools */
    pthread_mutex_t lock;      /* never held across a call that may wait */
    struct block *blocks;
    struct chunk *spare_chunks;
    uint32_t chunks_taken;
    uint32_t further_chunks;
    uint32_t joints_made;
};

/* Of a device, a queue or a command buffer. */
static inline struct device *device_of(const void *handle)
{
    return objects_data(NULL, VK_OBJECT_TYPE_DEVICE, dispatch_key(handle));
}

/* NULL if there was no memory to follow it. */
static inline struct queue *queue_of(VkQueue handle)
{
    return objects_data(NULL, VK_OBJECT_TYPE_QUEUE, HANDLE(handle));
}

/* One that cannot be timed stands in for any past the limit. */
static inline struct family *device_family(struct device *device, uint32_t index)
{
    return &device->families[index < FAMILY_LIMIT ? index : FAMILY_LIMIT - 1];
}

#endif
