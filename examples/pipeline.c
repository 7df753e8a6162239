/*
 * A small multi-threaded program to look at: two loaders decode batches, and the main thread
 * trains on them. Now and then a loader stalls and a step is slow. It runs until it is stopped, or
 * for the number of steps given.
 *
 *     cc pipeline.c $(pkg-config --cflags --libs zonetop) -pthread
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <zonetop.h>

#define LOADERS 2
#define QUEUE_SIZE 2

static sem_t ready;
static sem_t room;

/* Keeps the CPU busy for about that long. */
static void compute(long microseconds)
{
    struct timespec start;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
           microseconds);
}

static void read_shard(unsigned *seed)
{
    ZT_FUNCTION();
    long milliseconds = rand_r(seed) % 40 ? 14 + rand_r(seed) % 8 : 130;
    ZT_TEXT("shard-%04d.tar", rand_r(seed) % 1000);
    if (milliseconds > 100)
        ZT_MESSAGE("slow disk: a read takes %ld ms", milliseconds);
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

/* Too hot to time in full: under zones=auto it is counted, and timed by sample. */
static uint64_t tokenize(uint64_t state)
{
    ZT_FUNCTION();
    for (int i = 0; i < 40; i++)
        state = (state ^ state >> 31) * 0x9e3779b97f4a7c15U;
    return state;
}

static void *load(void *name)
{
    ZT_THREAD(name);
    unsigned seed = (unsigned)(uintptr_t)name;
    for (uint64_t state = 1; state;) {
        sem_wait(&room);
        ZT_ZONE("load_batch");
        read_shard(&seed);
        zt_zone decode = ZT_BEGIN("decode");
        for (int word = 0; word < 50000; word++)
            state = tokenize(state);
        ZT_END(decode);
        sem_post(&ready);
    }
    return NULL;
}

static void run_layers(const char *direction, long microseconds)
{
    ZT_ZONE(direction); /* a name chosen at run time */
    for (int layer = 0; layer < 3; layer++) {
        ZT_ZONE("layer");
        ZT_VALUE(layer);
        zt_zone attention = ZT_BEGIN("attention");
        compute(microseconds * 3 / 5);
        ZT_END(attention);
        ZT_ZONE("mlp");
        compute(microseconds * 2 / 5);
    }
}

static void wait_for_batch(void)
{
    ZT_FUNCTION();
    sem_wait(&ready);
    sem_post(&room);
}

static void train(void)
{
    ZT_ZONE("step");
    wait_for_batch();
    run_layers("forward", 1500);
    run_layers("backward", 2800);
    ZT_ZONE("optimizer");
    compute(2000);
}

int main(int argc, char **argv)
{
    static char names[LOADERS][16] = {"loader-0", "loader-1"};
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : -1;
    sem_init(&ready, 0, 0);
    sem_init(&room, 0, QUEUE_SIZE);
    for (int i = 0; i < LOADERS; i++)
        pthread_create(&(pthread_t){0}, NULL, load, names[i]);

    unsigned seed = 1;
    for (long step = 0; step != steps; step++) {
        train();
        double loss = 0.2 + 400.0 / (200.0 + (double)step) + rand_r(&seed) % 100 / 500.0;
        ZT_PLOT("loss", loss);
        ZT_FRAME_NAMED("step");
        if (step % 100 == 0)
            printf("step %ld: loss %.3f\n", step, loss);
    }
    return 0;
}
