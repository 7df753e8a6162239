#include "gpu/cuda/handles.h"

#include <search.h>
#include <stdbool.h>
#include <stdlib.h>

struct pair {
    uint64_t handle;
    union handle_value value;
};

static int compare(const void *left, const void *right)
{
    uint64_t a = ((const struct pair *)left)->handle;
    uint64_t b = ((const struct pair *)right)->handle;
    return (a > b) - (a < b);
}

void handles_put(struct handles *handles, uint64_t handle, union handle_value value)
{
    struct pair *pair = malloc(sizeof *pair);
    if (!pair)
        return;
    pair->handle = handle;
    pthread_mutex_lock(&handles->lock);
    struct pair **found = tsearch(pair, &handles->tree, compare);
    if (found)
        (*found)->value = value;
    if (!found || *found != pair)
        free(pair);
    pthread_mutex_unlock(&handles->lock);
}

static union handle_value find(struct handles *handles, uint64_t handle, bool remove)
{
    pthread_mutex_lock(&handles->lock);
    struct pair **found = tfind(&(struct pair){.handle = handle}, &handles->tree, compare);
    struct pair *pair = found ? *found : NULL;
    union handle_value value = pair ? pair->value : (union handle_value){0};
    if (pair && remove) {
        tdelete(pair, &handles->tree, compare);
        free(pair);
    }
    pthread_mutex_unlock(&handles->lock);
    return value;
}

union handle_value handles_get(struct handles *handles, uint64_t handle)
{
    return find(handles, handle, false);
}

union handle_value handles_take(struct handles *handles, uint64_t handle)
{
    return find(handles, handle, true);
}

/* twalk() passes nothing on, and twalk_r() is newer than some clusters' glibc. */
static __thread handle_visitor *visitor;
static __thread void *visitor_data;

static void visit_node(const void *node, VISIT order, int depth)
{
    (void)depth;
    if (order == postorder || order == leaf)
        visitor((*(struct pair *const *)node)->value, visitor_data);
}

void handles_visit(struct handles *handles, handle_visitor *visit, void *data)
{
    visitor = visit;
    visitor_data = data;
    pthread_mutex_lock(&handles->lock);
    twalk(handles->tree, visit_node);
    pthread_mutex_unlock(&handles->lock);
}
