/* Which slots there are, and in what state. It never calls the driver. */
#ifndef CG_FENCE_TABLE_H
#define CG_FENCE_TABLE_H

#include "preload/fence/slot.h"

/* False only if the address is in no mapped slot with slack. Cheap, and needs no lock. */
bool cg_slot_may_have_slack(uint64_t address);

/* Everything below needs the lock. */
extern struct cg_lock_SLOTS cg_slots_lock;

/* The slot whose mapping has, or had, this address. NULL if none. */
struct cg_slot *cg_slot_at(uint64_t address);

/* The first one past it that is not retired, of this arena or with NULL of any. */
struct cg_slot *cg_slot_mapped_after(const struct cg_arena *arena, uint64_t address);

/* Adds a live one. False without memory. */
bool cg_slot_add(struct cg_slot *slot);

void cg_slot_make_idle(struct cg_slot *slot);
void cg_slot_keep(struct cg_slot *slot);

/* What a buffer needs of its slot. */
struct cg_need {
    uint64_t size;
    uint64_t bytes;
    uint32_t slack;
    struct cg_lane *lane;
    uint64_t rest; /* how many bytes must have been freed since the slot was */
};

/*
 * Makes the oldest idle slot that will do live again. It must have been freed in the order of the
 * buffer's lane, or before the call numbered `finished_seq`.
 */
struct cg_slot *cg_slot_reuse(struct cg_arena *arena, const struct cg_need *need,
                              uint64_t finished_seq);

/* Whoever does this must unmap it, and then put it into the quarantine. */
void cg_slot_retire(struct cg_slot *slot);

/* Returns the slot that drops out, or NULL. That one is no longer in the table. */
struct cg_slot *cg_slot_quarantine(struct cg_slot *slot);

#endif
