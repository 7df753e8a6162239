/* A test program is a table of scenarios: PROGRAM NAME [NUMBER]. */
#ifndef TESTS_SCENARIO_H
#define TESTS_SCENARIO_H

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <zonetop.h>

struct scenario {
    const char *name;
    void (*run)(long number);
};

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }

#define SCENARIO_MAIN(...)                                                                         \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        static const struct scenario all[] = {__VA_ARGS__};                                        \
        for (size_t i = 0; argc > 1 && i < sizeof all / sizeof *all; i++) {                        \
            if (strcmp(argv[1], all[i].name) == 0) {                                               \
                all[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : 0);                              \
                return 0;                                                                          \
            }                                                                                      \
        }                                                                                          \
        return 99;                                                                                 \
    }

static inline int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static inline void repeat_zone(const char *name, long count)
{
    for (long i = 0; i < count; i++)
        ZT_END(ZT_BEGIN(name));
}

/* Attaches eight bytes that no compressor can shrink to the open zone. */
static inline void attach_noise(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    ZT_VALUE((double)state);
}

static inline void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

/* Says "ready", then waits for the test's next number. Returns -1 at the end of input. */
static inline long next_order(void)
{
    char line[32];
    say("ready");
    return fgets(line, sizeof line, stdin) ? strtol(line, NULL, 10) : -1;
}

#endif
