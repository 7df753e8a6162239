/* The functions that a wrapper stands in front of. Define WRAPPED(X) as their list first.
 *
 * All are looked up together, before the program runs: later, dlsym would take the loader's lock
 * inside the program's own, and clear what dlerror() has to say. */
#ifndef WRAPPERS_NEXT_H
#define WRAPPERS_NEXT_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include <zonetop.h>

#define NEXT_DECLARE(name) __typeof__(name) *name;
static struct {
    WRAPPED(NEXT_DECLARE)
} next_functions;

/* Plain dlsym may give the condition variables of before glibc 2.3.2. */
static void *next_find(const char *name)
{
#ifdef __x86_64__
    if (strcmp(name, "pthread_cond_wait") == 0 || strcmp(name, "pthread_cond_timedwait") == 0)
        return dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#endif
    return dlsym(RTLD_NEXT, name);
}

/* dlsym itself may call calloc or free, and does without if they fail. */
__attribute__((constructor(101), noinline)) static void next_find_all(void)
{
    static __thread volatile bool looking __attribute__((tls_model("initial-exec")));
    if (looking)
        return;
    looking = true;
#define NEXT_FIND(name) ZT_STORE_(next_functions.name, (__typeof__(name) *)next_find(#name));
    WRAPPED(NEXT_FIND)
    looking = false;
}

/* NULL only within dlsym. */
#define NEXT(name)                                                                                 \
    (ZT_LIKELY_(ZT_LOAD_(next_functions.name)) ? (void)0 : next_find_all(),                        \
     ZT_LOAD_(next_functions.name))

#endif
