/* A map from the driver's handles and addresses to a word of ours, for any thread. */
#ifndef GPU_CUDA_HANDLES_H
#define GPU_CUDA_HANDLES_H

#include <pthread.h>
#include <stdint.h>

struct handles {
    pthread_mutex_t lock;
    void *tree;
};

#define HANDLES_INITIALIZER                                                                        \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* All zero for a handle that is not there. */
union handle_value {
    uint64_t number;
    void *pointer;
};

void handles_put(struct handles *handles, uint64_t handle, union handle_value value);
union handle_value handles_get(struct handles *handles, uint64_t handle);

/* Gets and removes. */
union handle_value handles_take(struct handles *handles, uint64_t handle);

/* The table is locked meanwhile. */
typedef void handle_visitor(union handle_value value, void *data);
void handles_visit(struct handles *handles, handle_visitor *visit, void *data);

#endif
