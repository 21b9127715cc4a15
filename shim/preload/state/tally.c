#include "preload/state/tally.h"

#include "preload/host/process.h"

static CG_PROCESS_STATE _Atomic uint64_t private_tallies[CG_TALLY_TOTAL];

_Atomic uint64_t *_Atomic cg_tallies = private_tallies;

void cg_tally_keep_in(_Atomic uint64_t *storage)
{
    cg_tallies = storage ? storage : private_tallies;
    for (int i = 0; storage && i < CG_TALLY_TOTAL; i++)
        storage[i] += private_tallies[i];
}
