/*
 * How long to wait for something that has kept us waiting in vain before. A kernel that needs
 * later work to finish would otherwise cost the whole deadline each time round the program's loop.
 */
#ifndef CG_STATE_BACKOFF_H
#define CG_STATE_BACKOFF_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/clock.h"

#define CG_BACKOFF_MEMORY (60 * CG_SECOND)
#define CG_BACKOFF_MOST_TIMEOUTS 5

/* Starts as {0}. Threads may race on it; a lost timeout does no harm. */
struct cg_backoff {
    atomic_int timeouts;
    _Atomic int64_t last_timeout;
};

/* Each recent timeout quarters the time. */
static inline int64_t cg_backoff_limit(struct cg_backoff *backoff, int64_t full, int64_t now)
{
    if (backoff->timeouts && now - backoff->last_timeout > CG_BACKOFF_MEMORY)
        backoff->timeouts = 0;
    return full >> (2 * backoff->timeouts);
}

static inline void cg_backoff_timed_out(struct cg_backoff *backoff, int64_t now)
{
    int timeouts = backoff->timeouts;

    if (timeouts < CG_BACKOFF_MOST_TIMEOUTS)
        backoff->timeouts = timeouts + 1;
    backoff->last_timeout = now;
}

#endif
