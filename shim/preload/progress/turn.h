/*
 * In block mode the threads of a context take turns, first come first served, so that only one
 * launch is unfinished at a time and a fault has one suspect. Nobody waits for a turn without end.
 */
#ifndef CG_PROGRESS_TURN_H
#define CG_PROGRESS_TURN_H

#include <stdbool.h>

#include "preload/host/lock.h"
#include "preload/state/backoff.h"

/* Starts as {0}. */
struct cg_turn {
    struct cg_lock_TURN lock;
    bool is_taken;
    _Atomic int64_t taken_at;
    struct cg_turn_waiter *waiters;
    struct cg_backoff backoff;
};

/* False if the holder has had it for longer than `limit`; the caller then goes on without. */
bool cg_turn_take(struct cg_turn *turn, int64_t limit);
void cg_turn_pass(struct cg_turn *turn);

#endif
