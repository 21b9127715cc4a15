/*
 * A GPU reports a bad access late. By then the warp has overwritten the address, or has ended. So
 * the kernel is changed to wait right behind that one instruction, and a core dump then finds the
 * threads with their addresses.
 */
#ifndef CG_EXPLAIN_REPLAY_HOLD_H
#define CG_EXPLAIN_REPLAY_HOLD_H

#include "explain/code/cubin.h"

/* Changes `code`, and returns the offset that the instruction moved to; or 0 if it cannot be done.
 */
uint64_t cg_hold_at(struct cg_code code, uint64_t offset);

#endif
