/* Which thread of a core dump failed, and at which address. */
#ifndef CG_EXPLAIN_REPLAY_THREAD_H
#define CG_EXPLAIN_REPLAY_THREAD_H

#include "explain/code/cubin.h"
#include "explain/replay/core_dump.h"
#include "explain/replay/fault.h"

/* The failed instruction, and what is known to be wrong with it. */
struct cg_failed_instruction {
    uint64_t pc;
    struct cg_code code; /* from that instruction on */
    struct cg_fault fault;
    const struct cg_bundle *bundle;
};

struct cg_failed_thread {
    const struct cg_warp *warp; /* NULL if none that failed there is left */
    const struct cg_lane *lane; /* NULL if nothing tells which of the warp's it was */
    bool has_address;
    uint64_t address; /* as the lane's registers give it now */
    bool is_at_fault; /* that is where the driver said the fault was */
};

struct cg_failed_thread cg_failed_thread(const struct cg_core_dump *dump,
                                         const struct cg_failed_instruction *failed);

#endif
