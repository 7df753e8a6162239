/*
 * The benchmark's workloads. The same source is built as C and as C++, into an executable and into
 * a shared library, and against Tracy. Each prints its figures on one line.
 */
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <zonetop.h>
#ifdef ZONETOP_DISABLE
#include <zonetop/inline.h> /* for zt_counter() */
#endif

#include "timing.h"

#ifdef TRACY_ENABLE
#include <tracy/Tracy.hpp>
#define ZONE(name) ZoneScopedN(name)
#define MESSAGE(text) TracyMessage(text, strlen(text))
#else
#define ZONE(name) ZT_ZONE(name)
#define MESSAGE(text) ZT_MESSAGE("%s", text)
#endif

#define NOINLINE __attribute__((noinline))
#define ROUNDS 21
#define FLOOR_WORDS 4096

static NOINLINE double time_zones(long count)
{
    double start = now();
    for (long i = 0; i < count; i++) {
        ZONE("loop");
        __asm__ volatile("" ::: "memory");
    }
    return (now() - start) / (double)count;
}

/* The least that timing a zone could cost: two clock reads and two stores. */
static NOINLINE double time_floor(long count)
{
    static volatile uint64_t words[FLOOR_WORDS] __attribute__((unused));
    double start = now();
    for (long i = 0; i < count; i++) {
        words[2 * i & (FLOOR_WORDS - 1)] = zt_counter();
        words[(2 * i + 1) & (FLOOR_WORDS - 1)] = zt_counter();
    }
    return (now() - start) / (double)count;
}

/* The median round of zones and of the floor, alternating, after a warm-up. */
static void loop(long count)
{
    double zones[ROUNDS];
    double floors[ROUNDS];
    time_zones(4 * count);
    for (int round = 0; round < ROUNDS; round++) {
        zones[round] = time_zones(count);
        floors[round] = time_floor(200000);
    }
    printf("%.3f %.3f %ld\n", median(zones, ROUNDS), median(floors, ROUNDS), (4 + ROUNDS) * count);
}

static void *first_zones(void *count)
{
    printf("%.3f\n", time_zones(*(long *)count));
    return NULL;
}

/* 200 sites in six levels. Each computes for a log-uniform 50 ns to 5 us, then calls each of its
 * three children with probability 0.6. */
static const int level_start[] = {0, 2, 8, 22, 52, 110, 200};
static uint64_t random_state = 88172645463325252U;
static long work_table[4096];
static long calls;

static uint64_t next_random(void)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    return random_state ^= random_state << 17;
}

static NOINLINE void compute(long steps)
{
    uint64_t value = 1;
    while (steps--) {
        value = value * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

static void visit(int site, int level);

static void body(int site, int level)
{
    calls++;
    compute(work_table[next_random() % 4096]);
    for (int child = 0; level < 5 && child < 3; child++) {
        int width = level_start[level + 2] - level_start[level + 1];
        if (next_random() % 1000 < 600)
            visit(level_start[level + 1] + ((site - level_start[level]) * 3 + child) % width,
                  level + 1);
    }
}

#define SITE(hundreds, tens, ones)                                                                 \
    static void site_##hundreds##tens##ones(int site, int level)                                   \
    {                                                                                              \
        ZONE("site " #hundreds #tens #ones);                                                       \
        body(site, level);                                                                         \
    }
#define NAME(hundreds, tens, ones) site_##hundreds##tens##ones,
#define TEN(X, h, t)                                                                               \
    X(h, t, 0)                                                                                     \
    X(h, t, 1)                                                                                     \
    X(h, t, 2)                                                                                     \
    X(h, t, 3)                                                                                     \
    X(h, t, 4)                                                                                     \
    X(h, t, 5)                                                                                     \
    X(h, t, 6)                                                                                     \
    X(h, t, 7)                                                                                     \
    X(h, t, 8)                                                                                     \
    X(h, t, 9)
#define HUNDRED(X, h)                                                                              \
    TEN(X, h, 0)                                                                                   \
    TEN(X, h, 1)                                                                                   \
    TEN(X, h, 2)                                                                                   \
    TEN(X, h, 3) TEN(X, h, 4) TEN(X, h, 5) TEN(X, h, 6) TEN(X, h, 7) TEN(X, h, 8) TEN(X, h, 9)

HUNDRED(SITE, 0)
HUNDRED(SITE, 1)

static void visit(int site, int level)
{
    static void (*const sites[])(int, int) = {HUNDRED(NAME, 0) HUNDRED(NAME, 1)};
    sites[site](site, level);
}

static void mixed(long count, double shortest)
{
    double start = now();
    compute(20000000);
    double step = (now() - start) / 20000000;
    for (int i = 0; i < 4096; i++)
        work_table[i] = (long)(shortest * pow(100, i / 4096.0) / step);
    while (calls < count)
        visit((int)(next_random() % 2), 0);
    printf("%ld\n", calls);
}

/* A message every so often, holding the time at which it was written. */
static void beacon(long count)
{
    for (long i = 0; i < count; i++) {
        char text[40];
        snprintf(text, sizeof text, "beacon %.0f.", now());
        MESSAGE(text);
        usleep(230000 + (useconds_t)(next_random() % 80000));
    }
}

/* Prints the time at which its zones become cheaper than timing them could be. */
static void await_sampling(long count)
{
    double floor = time_floor(count);
    puts("ready");
    fflush(stdout);
    while (time_zones(count) > floor / 3)
        continue;
    printf("%.0f\n", now());
}

__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    const char *name = argc > 2 ? argv[1] : "";
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
#ifdef TRACY_ENABLE
    while (getenv("BENCH_AWAIT_TRACY") && !TracyIsConnected)
        usleep(1000);
#endif
    if (strcmp(name, "loop") == 0) {
        loop(count);
    } else if (strcmp(name, "first") == 0) {
        pthread_t thread;
        usleep(50000);
        pthread_create(&thread, NULL, first_zones, &count);
        pthread_join(thread, NULL);
    } else if (strcmp(name, "mixed") == 0 || strcmp(name, "flood") == 0) {
        mixed(count, *name == 'm' ? 50 : 0.5);
    } else if (strcmp(name, "switch") == 0) {
        await_sampling(count);
    } else if (strcmp(name, "beacon") == 0) {
        beacon(count);
    } else {
        ZONE("start and exit");
    }
    return 0;
}
