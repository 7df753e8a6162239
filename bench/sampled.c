/* What stack sampling is measured on. For each line of input it prints the nanoseconds that a fixed
 * job took. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define JOB_TIME 100000000
#define SHORTEST_INTERRUPTION 300
#define LONGEST_INTERRUPTION 200000 /* longer, and another process had the CPU */
#define OWN_FRAME __attribute__((noinline))

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* Watches the clock for jumps. That does not depend on how fast the CPU runs meanwhile. */
static int64_t watch_clock(void)
{
    int64_t running = 0;
    int64_t interrupted = 0;
    for (int64_t before = now(), after; running < JOB_TIME; before = after) {
        int64_t gap = (after = now()) - before;
        running += gap < SHORTEST_INTERRUPTION ? gap : 0;
        interrupted += gap >= SHORTEST_INTERRUPTION && gap < LONGEST_INTERRUPTION ? gap : 0;
    }
    return running + interrupted;
}

static int compare(const void *left, const void *right)
{
    return (*(const int *)left > *(const int *)right) - (*(const int *)left < *(const int *)right);
}

static int64_t sort(void)
{
    static int numbers[200000];
    unsigned seed = 1;
    int64_t began = now();
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = rand_r(&seed);
    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
    return now() - began;
}

/* By the clock, a round of the split takes 1 ms, which can fall into step with a sampler. */
static int by_clock;

static OWN_FRAME void spin(int64_t time)
{
    if (by_clock)
        for (int64_t until = now() + time; now() < until;)
            ;
    else
        for (uint64_t turn = 0, value = 3; turn < (uint64_t)time; turn++, value *= value)
            __asm__ volatile("" : "+r"(value)); /* through memory, its speed would vary */
}

static OWN_FRAME void three_quarters(void)
{
    spin(750000);
}

static OWN_FRAME void one_quarter(void)
{
    spin(250000);
}

int main(int argc, char **argv)
{
    if (argc > 2) {
        by_clock = strcmp(argv[1], "clock") == 0;
        for (int64_t until = now() + 1000000000 * strtol(argv[2], NULL, 10); now() < until;) {
            three_quarters();
            one_quarter();
        }
        return 0;
    }
    for (char line[8]; fgets(line, sizeof line, stdin); fflush(stdout))
        printf("%ld\n", (long)(argc > 1 && strcmp(argv[1], "sort") == 0 ? sort() : watch_clock()));
    return 0;
}
