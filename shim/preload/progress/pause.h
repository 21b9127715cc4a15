/* One step of a polling loop: it spins at first, and sleeps once that costs under 1% in delay. */
#ifndef CG_PROGRESS_PAUSE_H
#define CG_PROGRESS_PAUSE_H

#include <sched.h>

#include "base/clock.h"

static inline void cg_pause(int64_t waited)
{
    if (waited > 20 * CG_MILLISECOND)
        cg_sleep(100 * CG_MICROSECOND);
    else if (waited > CG_MILLISECOND)
        sched_yield();
}

#endif
