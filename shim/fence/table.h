/* Which slots there are, and in what state. It never calls the driver. */
#ifndef CG_FENCE_TABLE_H
#define CG_FENCE_TABLE_H

#include "fence/slot.h"

/* Everything below needs the lock. */
void cg_slots_lock(void);
void cg_slots_unlock(void);

/* The slot whose mapping has, or had, this address; or the first one past it. NULL if none. */
struct cg_slot *cg_slot_at(uint64_t address);
struct cg_slot *cg_slot_after(uint64_t address);

/* Adds a live one. False without memory. */
bool cg_slot_add(struct cg_slot *slot);

void cg_slot_make_idle(struct cg_slot *slot);
void cg_slot_keep(struct cg_slot *slot);

/*
 * Makes the oldest idle slot of this kind live again, for a buffer of `size` bytes, if it was freed
 * in the order of `lane` or before the call numbered `finished_seq`.
 */
struct cg_slot *cg_slot_reuse(struct cg_arena *arena, uint64_t bytes, uint32_t slack, uint64_t size,
                              const struct cg_lane *lane, uint64_t finished_seq);

/* Whoever does this must unmap it, and then put it into the quarantine. */
void cg_slot_retire(struct cg_slot *slot);

/* Returns the slot that drops out, or NULL. That one is no longer in the table. */
struct cg_slot *cg_slot_quarantine(struct cg_slot *slot);

#endif
