/*
 * Keeps fork away from code that takes locks which a child could not reset: the loader's and
 * libunwind's. cg_stack_before_fork closes the gate and waits for it to empty.
 */
#ifndef CG_STACK_FORK_GATE_H
#define CG_STACK_FORK_GATE_H

#include <stdbool.h>

/* False if a fork has kept the gate closed for too long: do without, and do not leave. */
bool cg_fork_gate_enter(void);
void cg_fork_gate_leave(void);

#endif
