/*
 * A lock for the short sections on the path of every launch. Releasing it is a plain store, where a
 * mutex takes a second locked instruction, which stalls until all earlier stores have missed the
 * cache. Waiters poll instead, so never hold it across a call that may block. Valid as zero bytes.
 */
#ifndef CG_HOST_LOCK_H
#define CG_HOST_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/util.h"

struct cg_lock {
    atomic_bool is_held;
};

void cg_lock_contended(struct cg_lock *lock);

static inline void cg_lock(struct cg_lock *lock)
{
    if (CG_UNLIKELY(atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire)))
        cg_lock_contended(lock);
}

static inline void cg_unlock(struct cg_lock *lock)
{
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
}

#endif
