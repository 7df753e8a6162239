/* Spans and fibers. */
#include <sys/wait.h>
#include <ucontext.h>

#include "scenario.h"

#define MOST 1000
#define STACK_SIZE (256 << 10)

static zt_span spans[MOST];
static long span_count;

/* From two sites, which have one name and so one lane. */
static void begin_all(long count)
{
    for (span_count = 0; span_count < count && span_count < MOST; span_count++) {
        if (span_count % 2)
            spans[span_count] = ZT_SPAN_BEGIN("request");
        else
            spans[span_count] = ZT_SPAN_BEGIN("request"); /* NOLINT(bugprone-branch-clone) */
    }
}

static void *end_all(void *unused)
{
    for (long i = 0; i < span_count; i++)
        ZT_SPAN_END(spans[i]);
    return unused;
}

static void on_threads(void *(*run)(void *), int count)
{
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Two rounds, in each of which four threads race to end every span. */
static void raced(long count)
{
    for (int round = 0; round < 2; round++) {
        begin_all(count);
        on_threads(end_all, 4);
    }
}

static void forked(long count)
{
    begin_all(count);
    pid_t child = fork();
    end_all(NULL);
    if (child)
        waitpid(child, NULL, 0);
    else
        begin_all(1), end_all(NULL);
}

static struct fiber {
    const char *name;
    ucontext_t context;
    char stack[STACK_SIZE];
} fibers[] = {{.name = "red"}, {.name = "blue"}};

static ucontext_t scheduler;
static long turns;

static void run_fiber(int index)
{
    ZT_ZONE(fibers[index].name);
    for (long turn = 0; turn < turns; turn++) {
        repeat_zone(index ? "blue step" : "red step", 1);
        swapcontext(&fibers[index].context, &scheduler);
    }
}

static void *schedule(void *unused)
{
    ZT_ZONE("schedule");
    for (int i = 0; i < 2; i++) {
        ZT_FIBER_ENTER(fibers[i].name);
        swapcontext(&scheduler, &fibers[i].context);
        ZT_FIBER_LEAVE();
        repeat_zone("between", 1);
    }
    return unused;
}

/* Each turn is on a new thread, and each fiber has a zone open throughout. */
static void migrating(long count)
{
    turns = count;
    for (int i = 0; i < 2; i++) {
        getcontext(&fibers[i].context);
        fibers[i].context.uc_stack = (stack_t){.ss_sp = fibers[i].stack, .ss_size = STACK_SIZE};
        fibers[i].context.uc_link = &scheduler;
        makecontext(&fibers[i].context, (void (*)(void))run_fiber, 1, i);
    }
    for (long turn = 0; turn <= count; turn++)
        on_threads(schedule, 1);
}

static void *enter_often(void *unused)
{
    for (long turn = 0; turn < turns; turn++) {
        ZT_FIBER_ENTER("shared");
        repeat_zone("step", 1);
        ZT_FIBER_LEAVE();
    }
    return unused;
}

static void crowded(long count)
{
    turns = count;
    on_threads(enter_often, 2);
}

SCENARIO_MAIN(SCENARIO(raced), SCENARIO(crowded), SCENARIO(forked), SCENARIO(migrating))
