/* Wrappers for a program's mutexes, and contexts for locks that it marks up by hand. */
#ifndef ZONETOP_TRACY_LOCK_HPP
#define ZONETOP_TRACY_LOCK_HPP

#include "TracyProfiler.hpp"
#include "zonetop_lock.h"

#ifdef ZT_TRACY_ENABLED_

namespace tracy
{

/* Constant to initialise, so that a global lock works from any other global's constructor. */
class zt_named_lock
{
  public:
    constexpr zt_named_lock(const char *name)
        : lock_{{ZT_UNREGISTERED_, 0, ""}, name, nullptr, {}, {}}
    {
    }

    constexpr zt_named_lock(const SourceLocationData *place)
        : zt_named_lock(place->name ? place->name : place->function)
    {
    }

    zt_named_lock(const zt_named_lock &) = delete;
    zt_named_lock &operator=(const zt_named_lock &) = delete;

    void Mark(const SourceLocationData *) const
    {
    }

    void CustomName(const char *name, size_t size)
    {
        zt_tracy_lock_rename(&lock_, name, size);
    }

  protected:
    zt_tracy_lock lock_;
};

class LockableCtx : public zt_named_lock
{
  public:
    using zt_named_lock::zt_named_lock;

    bool BeforeLock()
    {
        return zt_tracy_lock_before(&lock_, ZT_TRACY_EXCLUSIVE_);
    }

    void AfterLock()
    {
        AfterTryLock(true);
    }

    void AfterTryLock(bool acquired)
    {
        zt_tracy_lock_after(&lock_, ZT_TRACY_EXCLUSIVE_, acquired);
    }

    void AfterUnlock()
    {
        zt_tracy_lock_released(&lock_, ZT_TRACY_EXCLUSIVE_);
    }
};

class SharedLockableCtx : public LockableCtx
{
  public:
    using LockableCtx::LockableCtx;

    bool BeforeLockShared()
    {
        return zt_tracy_lock_before(&lock_, ZT_TRACY_SHARED_);
    }

    void AfterLockShared()
    {
        AfterTryLockShared(true);
    }

    void AfterTryLockShared(bool acquired)
    {
        zt_tracy_lock_after(&lock_, ZT_TRACY_SHARED_, acquired);
    }

    void AfterUnlockShared()
    {
        zt_tracy_lock_released(&lock_, ZT_TRACY_SHARED_);
    }
};

/* Tries the mutex first, which tells of a wait exactly and costs less than counting its users. */
template <class Mutex> class Lockable : public zt_named_lock
{
  public:
    using zt_named_lock::zt_named_lock;

    void lock()
    {
        if (!try_first(mutex_, 0)) {
            waiting wait(*this);
            mutex_.lock();
        }
        taken(true);
    }

    bool try_lock()
    {
        return taken(mutex_.try_lock());
    }

    void unlock()
    {
        zt_lock_released(address());
        mutex_.unlock();
    }

  protected:
    /* Ends the wait even if locking throws. */
    struct waiting {
        explicit waiting(Lockable &on)
        {
            zt_lock_waiting(&on.lock_.site, on.lock_.name, 1, on.address());
        }

        ~waiting()
        {
            zt_lock_abandoned();
        }
    };

    /* The mutex's own, so that it is not counted again when the calls of pthreads are wrapped. */
    const void *address() const
    {
        return __builtin_addressof(mutex_);
    }

    bool taken(bool acquired)
    {
        if (acquired)
            zt_lock_acquired(&lock_.site, lock_.name, 1, address());
        return acquired;
    }

    Mutex mutex_{};

  private:
    template <class Tried> static auto try_first(Tried &it, int) -> decltype(!!it.try_lock())
    {
        return it.try_lock();
    }

    static bool try_first(Mutex &, long)
    {
        return false;
    }
};

template <class Mutex> class SharedLockable : public Lockable<Mutex>
{
  public:
    using Lockable<Mutex>::Lockable;

    void lock_shared()
    {
        if (!try_shared_first(this->mutex_, 0)) {
            typename Lockable<Mutex>::waiting wait(*this);
            this->mutex_.lock_shared();
        }
        this->taken(true);
    }

    bool try_lock_shared()
    {
        return this->taken(this->mutex_.try_lock_shared());
    }

    void unlock_shared()
    {
        zt_lock_released(this->address());
        this->mutex_.unlock_shared();
    }

  private:
    template <class Tried>
    static auto try_shared_first(Tried &it, int) -> decltype(!!it.try_lock_shared())
    {
        return it.try_lock_shared();
    }

    static bool try_shared_first(Mutex &, long)
    {
        return false;
    }
};

} // namespace tracy

#endif
#endif
