/* How a replay ended. */
#ifndef CG_REPLAY_OUTCOME_H
#define CG_REPLAY_OUTCOME_H

#include <stdbool.h>
#include <stdint.h>

#include "base/exit_status.h"

#define CG_REPLAY_PROGRAM "cudaguard-replay"

enum cg_replay_end {
    CG_REPLAY_FAILED, /* for any reason but those below */
    CG_REPLAY_PASSED,
    CG_REPLAY_FAULTED,
    CG_REPLAY_TIMED_OUT,
    CG_REPLAY_GPU_TAKEN,     /* its memory, or the right to use it, is with another process */
    CG_REPLAY_ADDRESS_TAKEN, /* in the new process; another try may be luckier */
    CG_REPLAY_CAPPED,        /* not run, since enough replays have faulted */
};

struct cg_outcome_of_replay {
    enum cg_replay_end end;
    bool was_launched;
    int code; /* the CUDA error of a fault */
    /* From the kernel driver, as in a trace's `error`, unless CUDAGUARD_INTERNALS is 0. */
    bool has_page;
    uint64_t page;
    uint64_t exception_address; /* of a misaligned or out-of-range access, or 0 */
    char problem[320];          /* unless it passed or faulted: why not, as a clause */
};

/* As docs/replay.md lists them. */
static inline int cg_replay_exit_status(enum cg_replay_end end)
{
    return end == CG_REPLAY_PASSED      ? 0
           : end == CG_REPLAY_FAULTED   ? CG_EXIT_FAULT
           : end == CG_REPLAY_TIMED_OUT ? CG_EXIT_TIMED_OUT
                                        : CG_EXIT_OWN_FAILURE;
}

#endif
