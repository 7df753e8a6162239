/* Prints the nanoseconds that an NVTX push and pop take, and how many there were. Usage: nvtx COUNT
 */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"load", "aten::addmm", "attention.forward",
                                        "optimizer.step#AdamW"};
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    double start = seconds();
    for (long i = 0; i < count; i++) {
        nvtxRangePushA(names[i % 4]);
        nvtxRangePop();
    }
    printf("%.2f %ld\n", (seconds() - start) * 1e9 / (double)count, count);
    return 0;
}
