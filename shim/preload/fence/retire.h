/*
 * Unmapping freed slots, so that a use after free faults. That, and mapping a new slot in place of
 * each, costs far more than a launch, so it gets only a share of the program's time. Hold no lock.
 */
#ifndef CG_FENCE_RETIRE_H
#define CG_FENCE_RETIRE_H

#include "preload/fence/slot.h"

/* For the making of a slot, which counts against that share if it replaces a retired one. */
void cg_retire_note_replacement(int64_t since);

/* Retires idle slots that no work can still be using, oldest first, while there is time. */
void cg_retire_some(struct cg_arena *arena);

/*
 * Retires them until no more than `most` bytes are idle, waiting for the GPU if need be. During a
 * capture only if it `is_urgent`; their canaries then go unchecked.
 */
void cg_retire_down_to(struct cg_arena *arena, uint64_t most, bool is_urgent);

/* Retires the idle slot at this address, likewise. */
void cg_retire_at(uint64_t address);

/* Retires every slot of an arena whose context has ended. */
void cg_retire_all(struct cg_arena *arena);

#endif
