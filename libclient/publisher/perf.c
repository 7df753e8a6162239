#include "libclient/publisher/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libclient/sampling.h"

/* So that a whole sample is no larger than a power of two. */
#define STACK_SIZE (SNAPSHOT_STACK_LIMIT - 128)
#define SAMPLE_SIZE SNAPSHOT_STACK_LIMIT

/* Rings count against the limit on locked memory, which is 8 MiB on most systems. */
#define RING_TIME (60 * MILLISECOND)
#define RING_LEAST (2 * (size_t)SAMPLE_SIZE)
#define RING_MOST ((size_t)4 << 20)

#define STEADY_SAMPLES 128

#define TRIAL_PERIOD (200 * MICROSECOND)
#define TRIAL_SAMPLES 9

/* The kernel writes them in the order of its own numbers. */
#ifdef __aarch64__
#define REGISTERS (UINT64_C(15) << 29)
#define REGISTER_COUNT 4
#define READ_REGISTERS(word)                                                                       \
    ((struct registers){.fp = (word)[0], .link = (word)[1], .sp = (word)[2], .pc = (word)[3]})
#else
#define REGISTERS (UINT64_C(7) << 6)
#define REGISTER_COUNT 3
#define READ_REGISTERS(word) ((struct registers){.fp = (word)[0], .sp = (word)[1], .pc = (word)[2]})
#endif

static bool ask_for_signals(int file, pid_t tid)
{
    return fcntl(file, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) == 0 &&
           fcntl(file, F_SETSIG, SAMPLE_SIGNAL) == 0 && fcntl(file, F_SETFL, O_ASYNC) == 0;
}

/* A period that is round, or that stays the same, could fall into step with the program's own. */
static int64_t off_beat(int64_t period)
{
    uint64_t random = (uint64_t)clock_now() * UINT64_C(0x9e3779b97f4a7c15);
    int64_t thousandths = 25 + (int64_t)(random >> 32) % 30;
    return period + (random >> 63 ? 1 : -1) * period * thousandths / 1000;
}

void perf_vary(struct perf *perf, int64_t period)
{
    if (perf->taken < STEADY_SAMPLES)
        return;
    perf->taken = 0;
    period = off_beat(period);
    if (ioctl(perf->file, PERF_EVENT_IOC_PERIOD, &period) == 0)
        perf->period = period;
}

int perf_open(struct perf *perf, pid_t tid, int64_t period, bool signalled)
{
    period = off_beat(period);
    struct perf_event_attr wanted = {.type = PERF_TYPE_SOFTWARE,
                                     .size = sizeof wanted,
                                     .config = PERF_COUNT_SW_TASK_CLOCK,
                                     .sample_period = (uint64_t)period,
                                     .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER |
                                                    PERF_SAMPLE_STACK_USER,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1,
                                     .use_clockid = 1,
                                     .clockid = CLOCK_MONOTONIC,
                                     .watermark = 1,
                                     .wakeup_watermark = UINT32_MAX, /* nobody polls */
                                     .sample_regs_user = REGISTERS,
                                     .sample_stack_user = STACK_SIZE};
    int file = (int)syscall(SYS_perf_event_open, &wanted, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (file < 0)
        return errno;
    size_t size = RING_LEAST;
    while (size < RING_MOST && (int64_t)(size / SAMPLE_SIZE) * period < RING_TIME)
        size *= 2;
    for (; size >= RING_LEAST; size /= 2) {
        void *page =
            mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (page == MAP_FAILED)
            continue;
        *perf = (struct perf){.page = page, .size = size, .file = file, .period = period};
        if (signalled)
            ask_for_signals(file, tid);
        return 0;
    }
    close(file);
    return ENOMEM;
}

void perf_close(struct perf *perf)
{
    if (!perf->page)
        return;
    munmap(perf->page, (size_t)getpagesize() + perf->size);
    close(perf->file);
    perf->page = NULL;
}

static void copy_out(const struct perf *perf, uint64_t at, void *to, size_t size)
{
    const char *ring = (const char *)perf->page + getpagesize();
    size_t first = perf->size - at % perf->size < size ? perf->size - at % perf->size : size;
    memcpy(mempcpy(to, ring + at % perf->size, first), ring, size - first);
}

/* After the time come the registers' ABI, the registers, the room for the stack, the stack, and how
 * much of that room it fills. */
static void read_sight(const struct perf *perf, uint64_t at, const uint64_t *word,
                       struct sight *sight)
{
    static uint8_t stack[STACK_SIZE];
    uint64_t filled = 0;
    *sight = (struct sight){.stack = stack};
    if (word[0] != PERF_SAMPLE_REGS_ABI_64)
        return;
    sight->registers = READ_REGISTERS(word + 1);
    uint64_t room = word[1 + REGISTER_COUNT];
    if (room)
        copy_out(perf, at + room, &filled, sizeof filled);
    sight->stack_size = filled < STACK_SIZE ? filled : STACK_SIZE;
    copy_out(perf, at, stack, sight->stack_size);
}

bool perf_next(struct perf *perf, int64_t until, struct perf_sample *sample)
{
    /* Both pair with the kernel's. */
    uint64_t head = perf->page ? __atomic_load_n(&perf->page->data_head, __ATOMIC_ACQUIRE) : 0;
    for (uint64_t tail; perf->page && (tail = perf->page->data_tail) < head;) {
        struct {
            struct perf_event_header header;
            uint64_t word[3 + REGISTER_COUNT];
        } record;
        copy_out(perf, tail, &record, sizeof record);
        bool sampled = record.header.type == PERF_RECORD_SAMPLE;
        if (!record.header.size || (sampled && (int64_t)record.word[0] >= until))
            break;
        sample->time = sampled ? (int64_t)record.word[0] : until;
        sample->lost = record.header.type == PERF_RECORD_LOST ? record.word[1] : 0;
        perf->taken += sampled;
        if (sampled)
            read_sight(perf, tail + sizeof record, record.word + 1, &sample->sight);
        __atomic_store_n(&perf->page->data_tail, tail + record.header.size, __ATOMIC_RELEASE);
        if (sampled || sample->lost)
            return true;
    }
    return false;
}

int64_t perf_patience(const struct perf *perf)
{
    return (int64_t)(perf->size / SAMPLE_SIZE) * perf->period / 4;
}

static int compare(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

/* By how long the clock jumps in a loop that is being sampled. A virtual machine pays several times
 * what hardware does. */
double perf_sample_cost(void)
{
    static double cost;
    struct perf perf = {0};
    if (cost || perf_open(&perf, 0, TRIAL_PERIOD, false) || !perf.page)
        return cost;
    int64_t gaps[TRIAL_SAMPLES] = {0};
    int count = 0;
    uint64_t seen = 0;
    int64_t longest = 0;
    for (int64_t before = clock_now(), limit = before + 4 * (TRIAL_SAMPLES * TRIAL_PERIOD);
         count < TRIAL_SAMPLES && before < limit;) {
        uint64_t head = __atomic_load_n(&perf.page->data_head, __ATOMIC_ACQUIRE);
        int64_t now = clock_now();
        longest = now - before > longest ? now - before : longest;
        before = now;
        if (head != seen) {
            gaps[count++] = longest;
            longest = 0;
            seen = head;
        }
    }
    perf_close(&perf);
    qsort(gaps, (size_t)count, sizeof *gaps, compare);
    int64_t median = gaps[count / 2];
    return cost = (double)(median + 1);
}
