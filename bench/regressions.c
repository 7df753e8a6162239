/* regressions PERCENT: 500 frames of three stages, one of which does that much more work. */
#include <stdlib.h>
#include <zonetop.h>

static void compute(long turns)
{
    for (unsigned long value = 3; turns-- > 0; value *= value)
        __asm__ volatile("" : "+r"(value));
}

static int compare(const void *left, const void *right)
{
    return (*(const int *)left > *(const int *)right) - (*(const int *)left < *(const int *)right);
}

static void sort(unsigned *seed)
{
    ZT_FUNCTION();
    int numbers[4000];
    size_t count = 1000 + (size_t)rand_r(seed) % 3000;
    for (size_t i = 0; i < count; i++)
        numbers[i] = rand_r(seed);
    qsort(numbers, count, sizeof *numbers, compare);
}

int main(int argc, char **argv)
{
    long extra = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    unsigned seed = 1;
    for (int frame = 0; frame < 500; frame++) {
        sort(&seed);
        for (int i = 0; i < 20; i++) {
            ZT_ZONE("small");
            compute(2000);
        }
        zt_zone planted = ZT_BEGIN("planted");
        compute(2000 * (100 + extra));
        ZT_END(planted);
        ZT_FRAME();
    }
    return 0;
}
