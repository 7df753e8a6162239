/* Every macro, in source that is both C11 and C++11. Built with strict warnings, and disabled. */
#include <zonetop.h>

static void named(const char *name)
{
    ZT_ZONE(name);
}

#ifdef __cplusplus
template <typename Value> static void thrower(Value value)
{
    ZT_FUNCTION();
    throw value;
}
#endif

int main(void)
{
    const char *series = "series";
    int epoch = 3;
    ZT_THREAD("portable");
    ZT_FUNCTION();
    ZT_ZONE("scoped");
    zt_zone load = ZT_BEGIN("load");
    ZT_TEXT("epoch %d", epoch);
    ZT_VALUE(epoch);
    ZT_END(load);
    named("first");
    named("second");
    ZT_PLOT(series, 0.25);
    ZT_MESSAGE("plain");
    ZT_FRAME();
    ZT_FRAME_NAMED(series);
#ifdef __cplusplus
    try {
        thrower(1);
    } catch (int) {
        named("caught");
    }
#endif
    return 0;
}
