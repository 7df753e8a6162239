/* A program whose own malloc has zones under its lock, which it also takes around fork. */
#include <sys/wait.h>

#include "scenario.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

#define LARGE 100000

static pthread_mutex_t heap = PTHREAD_MUTEX_INITIALIZER;

static void lock_heap(void)
{
    pthread_mutex_lock(&heap);
}

static void unlock_heap(void)
{
    pthread_mutex_unlock(&heap);
}

void *malloc(size_t size)
{
    lock_heap();
    if (size == LARGE) {
        usleep(200000);
        ZT_ZONE("refill");
    }
    void *memory = __libc_malloc(size);
    unlock_heap();
    return memory;
}

void *calloc(size_t count, size_t size)
{
    lock_heap();
    void *memory = __libc_calloc(count, size);
    unlock_heap();
    return memory;
}

static void before_any_library(void)
{
    pthread_atfork(lock_heap, unlock_heap, unlock_heap);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const early)(void) = before_any_library;

static void *allocate(void *unused)
{
    (void)unused;
    return malloc(LARGE);
}

/* Forks while another thread is about to have the process's first zone. */
static void contend(long unused)
{
    (void)unused;
    do {
        pthread_t thread;
        pthread_create(&thread, NULL, allocate, NULL);
        usleep(50000);
        if (!fork())
            _exit(0);
        wait(NULL);
        pthread_join(thread, NULL);
    } while (next_order() >= 0);
}

SCENARIO_MAIN(SCENARIO(contend))
