#include "preload/host/lock.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "preload/host/process.h"

#define LONGEST_SPIN (10 * CG_MICROSECOND)
#define LONGEST_NAP CG_MILLISECOND

void cg_lock_contended(atomic_bool *is_held)
{
    int saved_errno = errno;
    int64_t start = cg_now();

    while (atomic_load_explicit(is_held, memory_order_relaxed) ||
           atomic_exchange_explicit(is_held, true, memory_order_acquire)) {
        int64_t waited = cg_now() - start;

        /* The holder has lost its core. Yielding would not help one of a lower priority. */
        if (waited > LONGEST_SPIN)
            cg_sleep(CG_MIN(waited / 4, LONGEST_NAP));
    }
    errno = saved_errno;
}

#ifdef CG_CHECK_LOCKS
static const char *const names[] = {
#define CG_LOCK(name, kind) #name,
#include "preload/host/locks.def"
#undef CG_LOCK
};
_Static_assert(CG_COUNT(names) <= 64, "each needs a bit");

static CG_THREAD_STATE uint64_t held;

void cg_lock_check(enum cg_lock_rank rank)
{
    if (!(held >> rank))
        return;
    dprintf(STDERR_FILENO, "cudaguard: lock order broken: %s is taken while %s is held\n",
            names[rank], names[63 - __builtin_clzll(held)]);
    abort();
}

bool cg_lock_note(enum cg_lock_rank rank, bool is_held)
{
    held = (held & ~(UINT64_C(1) << rank)) | (uint64_t)is_held << rank;
    return true;
}
#endif
