/*
 * How long to wait for something that has kept us waiting in vain before. A kernel that needs
 * later work to finish would otherwise cost the whole deadline each time round the program's loop.
 */
#ifndef CG_STATE_PATIENCE_H
#define CG_STATE_PATIENCE_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/clock.h"

#define CG_PATIENCE_MEMORY (60 * CG_SECOND)
#define CG_PATIENCE_MOST_STRIKES 5

/* Starts as {0}. Threads may race on it; a lost strike does no harm. */
struct cg_patience {
    atomic_int strikes;
    _Atomic int64_t last_strike;
};

/* Each recent strike quarters the time. */
static inline int64_t cg_patience_left(struct cg_patience *patience, int64_t full, int64_t now)
{
    if (patience->strikes && now - patience->last_strike > CG_PATIENCE_MEMORY)
        patience->strikes = 0;
    return full >> (2 * patience->strikes);
}

static inline void cg_patience_strike(struct cg_patience *patience, int64_t now)
{
    int strikes = patience->strikes;

    if (strikes < CG_PATIENCE_MOST_STRIKES)
        patience->strikes = strikes + 1;
    patience->last_strike = now;
}

#endif
