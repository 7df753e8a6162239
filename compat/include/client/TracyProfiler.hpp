/* The types that Tracy's macros take, and what stands behind log lines and sections. */
#ifndef ZONETOP_TRACY_PROFILER_HPP
#define ZONETOP_TRACY_PROFILER_HPP

#include <stdarg.h>
#include <stdio.h>

#include "zonetop_bridge.h"

namespace tracy
{

struct SourceLocationData {
    const char *name;
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t color;
};

enum class PlotFormatType : uint8_t {
    Number,
    Memory,
    Percentage
};

enum class MessageSeverity : uint8_t {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    Fatal
};

/* The client needs no starting, and may be called at any time. */
inline void StartupProfiler()
{
}

inline void ShutdownProfiler()
{
}

inline bool IsProfilerStarted()
{
    return ZT_TRACY_OR_(true, false);
}

inline bool ProfilerAvailable()
{
    return IsProfilerStarted();
}

/* Sampling is the viewer's to switch on. */
inline bool BeginSamplingProfiling()
{
    return false;
}

inline void EndSamplingProfiling()
{
}

#ifdef ZT_TRACY_ENABLED_

inline void zt_log(const char *text)
{
    zt_literal(text);
}

inline void zt_log(size_t size, const char *text)
{
    zt_plain_message(text, size);
}

/* A section's id is too small to hold a span, so it is a place in this table, from 1. */
struct ZT_API_ zt_sections {
    static constexpr uint32_t limit = 256;

    struct slot {
        bool taken;
        zt_span span;
    };

    static slot &at(uint32_t id)
    {
        static slot slots[limit];
        return slots[id - 1];
    }

    __attribute__((format(printf, 2, 3))) static uint32_t enter(zt_site *site, const char *format,
                                                                ...)
    {
        int error = errno;
        char name[256] = "";
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(name, sizeof name, format, arguments);
        va_end(arguments);
        errno = error;
        for (uint32_t id = 1; id <= limit; id++) {
            /* Pairs with the clearing in leave(), which has finished with the span. */
            if (!__atomic_test_and_set(&at(id).taken, __ATOMIC_ACQUIRE)) {
                at(id).span = zt_span_begin(site, name, 0);
                return id;
            }
        }
        return 0;
    }

    static void leave(uint32_t id)
    {
        if (!id || id > limit)
            return;
        zt_span_end(&at(id).span);
        __atomic_clear(&at(id).taken, __ATOMIC_RELEASE);
    }
};

template <class... Arguments> void zt_ignore(const Arguments &...)
{
}

#endif

} // namespace tracy

#endif
