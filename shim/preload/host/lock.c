#include "preload/host/lock.h"

#include <errno.h>

#include "base/clock.h"

#define LONGEST_SPIN (10 * CG_MICROSECOND)
#define LONGEST_NAP CG_MILLISECOND

void cg_lock_contended(struct cg_lock *lock)
{
    int saved_errno = errno;
    int64_t start = cg_now();

    while (atomic_load_explicit(&lock->is_held, memory_order_relaxed) ||
           atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire)) {
        int64_t waited = cg_now() - start;

        /* The holder has lost its core. Yielding would not help one of a lower priority. */
        if (waited > LONGEST_SPIN)
            cg_sleep(CG_MIN(waited / 4, LONGEST_NAP));
    }
    errno = saved_errno;
}
