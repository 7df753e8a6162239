/* Thread names. */
#ifndef ZONETOP_TRACY_SYSTEM_HPP
#define ZONETOP_TRACY_SYSTEM_HPP

#include "../client/zonetop_bridge.h"

namespace tracy
{

inline void SetThreadName(const char *name)
{
    ZT_TRACY_OR_(zt_thread(name), (void)name);
}

inline void SetThreadNameWithHint(const char *name, int32_t /* group */)
{
    SetThreadName(name);
}

} // namespace tracy

#endif
