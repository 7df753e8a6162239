/* Written for Tracy's C++ API. It mentions nothing of zonetop's. */
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <string>
#include <thread>

#include <tracy/Tracy.hpp>

char arena[4096];

static void by_function()
{
    ZoneNamed(a, true);
    ZoneNamedC(b, tracy::Color::Red, true);
    ZoneNamedS(c, 8, true);
    ZoneNamedCS(d, tracy::Color::SteelBlue4, 8, true);
    ZoneTransient(e, true);
    ZoneTransientS(f, 8, true);
    ZoneScoped;
    {
        ZoneScopedC(0xff);
        {
            ZoneScopedS(8);
            {
                ZoneScopedCS(0xff, 8);
            }
        }
    }
}

static void by_name()
{
    ZoneNamedN(a, "named", true);
    ZoneNamedNC(b, "named", 0xff, true);
    ZoneNamedNS(c, "named", 8, true);
    ZoneNamedNCS(d, "named", 0xff, 8, true);
    ZoneScopedNC("named", 0xff);
    {
        ZoneScopedNS("named", 8);
        {
            ZoneScopedNCS("named", 0xff, 8);
        }
    }
}

/* Inlined with different literals, which must not be taken for one constant name. */
static inline void by_argument(const char *name __attribute__((unused)))
{
    ZoneTransientN(a, name, true);
    ZoneTransientNC(b, name, 0xff, true);
    ZoneTransientNS(c, name, 8, true);
    TracyPlot(name, int64_t(1));
}

static void annotated()
{
    ZoneScopedN("outer");
    {
        ZoneNamedN(inactive, "inactive", false);
        ZoneTextV(inactive, "dropped", 7);
        ZoneTextVF(inactive, "dropped");
        ZoneNameV(inactive, "dropped", 7);
        ZoneNameVF(inactive, "dropped %d", 1);
        ZoneValueV(inactive, 1);
        ZoneColorV(inactive, 0xff);
        std::printf("active %d %d\n", ZoneIsActive, ZoneIsActiveV(inactive));
    }
    ZoneText("text and more", 4);
    ZoneTextF("text %d", 2);
    ZoneName("name and more", 4);
    ZoneNameF("name %d", 2);
    ZoneValue(4242);
    ZoneColor(tracy::Color::Teal);
}

static void zones()
{
    by_function();
    by_name();
    by_argument("one");
    by_argument("two");
    by_argument(std::string("two").c_str());
    annotated();
    try {
        ZoneScopedN("thrown");
        throw 1;
    } catch (int) {
    }
#ifdef TRACY_ENABLE
    static constexpr tracy::SourceLocationData place{"fixed", "f", "a.cpp", 3, 0};
    tracy::ScopedZone fixed(&place, true);
    tracy::ScopedZone scripted(1, "a.lua", 5, "f", 1, "scripted!", 8, 0, true);
#endif
}

static void frames_and_sections()
{
    TracyPlotConfig("one", tracy::PlotFormatType::Percentage, true, false, 0);
    TracySectionSetup(1, "category %d", 1);
    uint32_t game __attribute__((unused)) = TracySectionEnter("game");
    for (int i = 0; i < 300; i++) {
        uint32_t level __attribute__((unused)) = TracySectionEnterCategory(1, "level %d", i % 2);
        TracySectionLeave(level);
    }
    TracySectionLeave(game);
    for (int i = 0; i < 4; i++) {
        FrameMark;
        FrameMarkNamed("named");
        FrameMarkStart("apart");
        FrameMarkEnd("apart");
        FrameImage(arena, 4, 4, 0, false);
    }
    FrameMarkStart("once");
    FrameMarkEnd("once");
}

static void messages()
{
    TracyAppInfo("info!", 4);
    TracyMessage("1!", 1);
    TracyMessageC("2!", 1, 0xff);
    TracyMessageS("3!", 1, 8);
    TracyMessageCS("4!", 1, 0xff, 8);
    TracyMessageL("5%s");
    TracyMessageLC("6", 0xff);
    TracyMessageLS("7", 8);
    TracyMessageLCS("8", 0xff, 8);
    TracyLogString(tracy::MessageSeverity::Warning, 0, TRACY_CALLSTACK, "9");
    TracyLogString(tracy::MessageSeverity::Error, 0, 0, 2, "10!");
}

static void memory()
{
    TracyAlloc(arena, 1);
    TracyAllocS(arena + 1, 2, 8);
    TracySecureAlloc(arena + 3, 4);
    TracySecureAllocS(arena + 7, 8, 8);
    TracyAlloc(arena + 15, 16);
    TracyAllocN(arena, 100, "pool");
    TracyAllocNS(arena + 100, 200, 8, "pool");
    TracySecureAllocN(arena + 300, 400, "pool");
    TracySecureAllocNS(arena + 700, 800, 8, "pool");
    TracyFree(nullptr);
    TracyFree(arena);
    TracyFreeS(arena + 1, 8);
    TracySecureFree(arena + 3);
    TracySecureFreeS(arena + 7, 8);
    TracyFreeN(arena, "pool");
    TracyFreeNS(arena + 100, 8, "pool");
    TracySecureFreeN(arena + 300, "pool");
    TracySecureFreeNS(arena + 700, 8, "pool");
    TracyAllocN(arena, 1, "pool");
    TracyMemoryDiscard("pool");
    TracyMemoryDiscardS("pool", 8);
}

/* A read-write lock that tells when it is being waited for. */
struct Gate {
    static std::atomic<bool> awaited;
    std::atomic<int> readers{0}; /* -1 for a writer */

    bool try_lock()
    {
        int none = 0;
        return readers.compare_exchange_strong(none, -1);
    }

    void lock()
    {
        while (!try_lock())
            awaited = true;
    }

    void unlock()
    {
        readers = 0;
    }

    bool try_lock_shared()
    {
        int others = readers;
        return others >= 0 && readers.compare_exchange_strong(others, others + 1);
    }

    void lock_shared()
    {
        while (!try_lock_shared())
            awaited = true;
    }

    void unlock_shared()
    {
        readers--;
    }
};

std::atomic<bool> Gate::awaited{false};

struct CannotBeTried {
    void lock()
    {
    }

    void unlock()
    {
    }
};

struct Members {
    mutable TracyLockableN(std::recursive_mutex, recursive, "recursive");
    TracySharedLockable(Gate, gate);
    TracySharedLockableN(Gate, renamed, "before");
    TracyLockable(CannotBeTried, basic);
};

static TracyLockable(std::mutex, global);

static void locks()
{
    Members members;
    {
        std::unique_lock<LockableBase(std::mutex)> held(global);
        LockMark(global);
        std::condition_variable_any condition;
        condition.wait(held, [] { return true; });
        std::lock_guard<LockableBase(std::recursive_mutex)> once(members.recursive);
        std::lock_guard<LockableBase(std::recursive_mutex)> twice(members.recursive);
        std::lock_guard<LockableBase(CannotBeTried)> basic(members.basic);
    }
    LockableName(members.renamed, "after!", 5);
    SharedLockableBase(Gate) &renamed = members.renamed;
    if (renamed.try_lock_shared() && !renamed.try_lock())
        renamed.unlock_shared();

    members.gate.lock();
    std::thread reader([&] {
        tracy::SetThreadNameWithHint("reader", 1);
        members.gate.lock_shared();
        members.gate.unlock_shared();
    });
    while (!Gate::awaited)
        std::this_thread::yield();
    members.gate.unlock();
    reader.join();
}

static void fibers()
{
    TracyFiberEnter("first");
    {
        ZoneScopedN("in a fiber");
        TracyFiberEnterHint("second", 1);
        TracyMessageL("from a fiber");
        TracyFiberEnter("first");
    }
    TracyFiberLeave;
}

int main()
{
    tracy::SetThreadName("writer");
    TracyNoop;
    TracySetProgramName("program");
    TracyParameterRegister(nullptr, nullptr);
    TracyParameterSetup(0, "parameter", TracyParamTypeBool, 1);
    TracySourceCallbackRegister(nullptr, nullptr);
    zones();
    frames_and_sections();
    messages();
    memory();
    locks();
    fibers();
    std::printf("started %d connected %d\n", TracyIsStarted, TracyIsConnected);
}
