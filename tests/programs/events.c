/* Programs that use the API, and whose events are known. */
#include <errno.h>
#include <math.h>
#include <setjmp.h>

#include "scenario.h"

static void *work(void *name)
{
    ZT_THREAD(name);
    repeat_zone("work", 1000);
    ZT_MESSAGE("done on %s", (char *)name);
    return NULL;
}

static void helper(void)
{
    ZT_FUNCTION();
    usleep(1000);
}

static void basic(long steps)
{
    static char name[] = "worker";
    pthread_t thread;
    pthread_create(&thread, NULL, work, name);
    for (long step = 0; step < steps; step++) {
        zt_zone outer = ZT_BEGIN("outer");
        ZT_TEXT("step %ld", step);
        ZT_VALUE(1000.5 + (double)step);
        helper();
        repeat_zone(step % 2 ? "odd" : "even", 1);
        if (step == 7) {
            ZT_ZONE("stall");
            usleep(150000);
        }
        ZT_END(outer);
        ZT_PLOT("loss", 1.0 / (double)(step + 1));
        ZT_FRAME();
        if (step % 5 == 0)
            ZT_FRAME_NAMED("epoch");
    }
    pthread_join(thread, NULL);
}

/* Does as many calls as it is told to. */
static void obey(long noisy)
{
    ZT_ZONE("serve");
    for (long count; (count = next_order()) >= 0;) {
        for (long i = 0; i < count; i++) {
            ZT_ZONE("call");
            if (noisy)
                attach_noise();
            /* Uneven, so that its batches do not compress to nothing. */
            for (volatile unsigned spin = (unsigned)i * 2654435761U >> 27; spin; spin--)
                continue;
        }
        ZT_MESSAGE("did %ld", count);
    }
}

static void forever(long pause)
{
    for (long step = 0;; step++) {
        ZT_ZONE("tick");
        repeat_zone("hot", 20000);
        ZT_PLOT("level", (double)(step % 10));
        ZT_FRAME();
        usleep((useconds_t)pause);
    }
}

static void everything(long count)
{
    while (next_order() >= 0) {
        for (long i = 0; i < count; i++) {
            ZT_ZONE("zone");
            ZT_PLOT("plot", 1);
            if (i % 1000 == 0)
                ZT_FRAME();
        }
    }
}

/* Returns the time really spent. */
static int64_t spin(int64_t nanoseconds)
{
    int64_t start = now();
    int64_t end;
    while ((end = now()) - start < nanoseconds)
        continue;
    return end - start;
}

/* Every `period`th call of the inner zone is ten times as long. Prints what each zone really took.
 */
static void known_cost(long period)
{
    int64_t inner = 0;
    int64_t own = 0;
    for (long i = 0; i < 100000; i++) {
        ZT_ZONE("outer");
        own += spin(3000);
        ZT_ZONE("inner");
        inner += spin(period && i % period == 0 ? 20000 : 2000);
    }
    printf("%lld %lld\n", (long long)own, (long long)inner);
}

static void empty(long count)
{
    ZT_ZONE("loop");
    for (long i = 0; i < count; i++) {
        ZT_ZONE("empty");
    }
}

static void descend(long depth)
{
    ZT_FUNCTION();
    if (depth > 1)
        descend(depth - 1);
    else
        usleep(20000);
}

static void recurse(long depth)
{
    zt_zone top = ZT_BEGIN("top");
    descend(depth);
    ZT_END(top);
    repeat_zone("after", 1);
}

static void branch(long depth)
{
    ZT_FUNCTION();
    spin(300);
    for (int side = 0; depth > 1 && side < 2; side++)
        branch(depth - 1);
}

/* About a million calls, in trees of that depth. */
static void trees(long depth)
{
    for (long i = 0; i < 1L << (20 - depth); i++) {
        ZT_ZONE("tree");
        branch(depth);
    }
}

/* A hot zone, one of whose calls takes a second. */
static void hiccup(long count)
{
    ZT_ZONE("main");
    for (long i = count; i >= 0; i--) {
        ZT_ZONE("hot");
        if (!i)
            sleep(1);
    }
}

static void unbalanced(long unused)
{
    (void)unused;
    static jmp_buf escape;
    for (volatile int i = 0; i < 1000; i++) {
        zt_zone outer = ZT_BEGIN("outer");
        if (!setjmp(escape)) {
            ZT_BEGIN("abandoned");
            longjmp(escape, 1);
        }
        zt_zone inner = ZT_BEGIN("inner");
        ZT_END(outer);
        ZT_END(inner);
        ZT_END(outer);
    }
    repeat_zone("after", 1);
}

static void many_names(long count)
{
    for (long i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %ld", i);
        repeat_zone(name, 1);
    }
}

/* Each line of stdin, with "|" for a newline, names a zone, a plot, a message and the thread. */
static void echo(long unused)
{
    (void)unused;
    static char line[40000];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        for (char *bar; (bar = strchr(line, '|'));)
            *bar = '\n';
        ZT_THREAD(line);
        repeat_zone(line, 1);
        ZT_PLOT(line, NAN);
        ZT_MESSAGE("%s", line);
    }
}

static void keeps_errno(long count)
{
    for (long i = 0; i < count; i++) {
        errno = EDOM;
        ZT_THREAD("careful");
        repeat_zone("zone", 1);
        ZT_MESSAGE("%0300ld", i);
        ZT_PLOT("plot", 1);
        ZT_FRAME();
        if (errno != EDOM)
            exit(1);
    }
}

SCENARIO_MAIN(SCENARIO(basic), SCENARIO(obey), SCENARIO(forever), SCENARIO(everything),
              SCENARIO(known_cost), SCENARIO(empty), SCENARIO(recurse), SCENARIO(trees),
              SCENARIO(hiccup), SCENARIO(unbalanced), SCENARIO(many_names), SCENARIO(echo),
              SCENARIO(keeps_errno))
