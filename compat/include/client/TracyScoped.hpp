/* A zone that ends with its scope. */
#ifndef ZONETOP_TRACY_SCOPED_HPP
#define ZONETOP_TRACY_SCOPED_HPP

#include "TracyProfiler.hpp"

#ifdef ZT_TRACY_ENABLED_

namespace tracy
{

class ScopedZone
{
  public:
    __attribute__((always_inline)) explicit ScopedZone(___tracy_c_zone_context begun) : zone_(begun)
    {
    }

    explicit ScopedZone(const SourceLocationData *place, bool active = true)
        : zone_(zt_tracy_begin_at(place->name, place->function, place->file, place->line, active))
    {
    }

    ScopedZone(const SourceLocationData *place, int32_t /* depth */, bool active = true)
        : ScopedZone(place, active)
    {
    }

    ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t name_size, int32_t /* depth */,
               bool active = true)
    {
        zt_tracy_place place;
        zt_tracy_place_set(&place, line, file, file_size, function, function_size, name, name_size);
        zone_ = zt_tracy_begin_at(place.name, nullptr, place.file, line, active);
    }

    ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t name_size, uint32_t /* color */,
               int32_t depth = -1, bool active = true)
        : ScopedZone(line, file, file_size, function, function_size, name, name_size, depth, active)
    {
    }

    ScopedZone(const ScopedZone &) = delete;
    ScopedZone &operator=(const ScopedZone &) = delete;

    __attribute__((always_inline)) ~ScopedZone()
    {
        zt_tracy_end(zone_);
    }

    void Text(const char *text, size_t size) const
    {
        zt_tracy_text(zone_, text, size);
    }

    void Name(const char *text, size_t size) const
    {
        Text(text, size);
    }

    void Color(uint32_t) const
    {
    }

    void Value(uint64_t value) const
    {
        zt_tracy_value(zone_, value);
    }

    bool IsActive() const
    {
        return zone_.active;
    }

    ___tracy_c_zone_context zt_context() const
    {
        return zone_;
    }

  private:
    ___tracy_c_zone_context zone_;
};

} // namespace tracy

#endif
#endif
