/* Counters for the whole process. */
#ifndef CG_STATE_TALLY_H
#define CG_STATE_TALLY_H

#include <stdatomic.h>
#include <stdint.h>

enum cg_tally {
#define CG_TALLY(name, field) CG_TALLY_##name,
#include "preload/state/checked.def"
#include "preload/state/tally.def"
#undef CG_TALLY
    CG_TALLY_TOTAL
};

extern _Atomic uint64_t *_Atomic cg_tallies;

/* Moves the counters to zeroed `storage`, or with NULL back to the process's own memory. */
void cg_tally_keep_in(_Atomic uint64_t *storage);

static inline void cg_tally_add(enum cg_tally which, uint64_t count)
{
    atomic_fetch_add_explicit(&cg_tallies[which], count, memory_order_relaxed);
}

static inline void cg_tally(enum cg_tally which)
{
    cg_tally_add(which, 1);
}

#endif
