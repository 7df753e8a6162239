#ifndef TESTS_VULKAN_POISON_H
#define TESTS_VULKAN_POISON_H

/* The test layer loses the device at vkCmdDispatch(POISON, 1, 1), or at this first instance. */
#define POISON 13

#endif
