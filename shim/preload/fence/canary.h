/*
 * The canary is a pattern in the slack that alignment leaves between a buffer and its fence. It is
 * copied to the host before and after each kernel that is given the buffer, in the stream's order,
 * so that a change has one culprit and nobody waits. Hold no lock.
 */
#ifndef CG_FENCE_CANARY_H
#define CG_FENCE_CANARY_H

#include "preload/fence/slot.h"
#include "preload/state/pointers.h"

#define CG_MOST_WATCHED 16

/* The checks of one launch's canaries that have begun. */
struct cg_watch {
    size_t count;
    struct cg_canary_check *checks[CG_MOST_WATCHED];
};

/* For a new slot, in its context. */
void cg_canary_lay(struct cg_slot *slot);

/* Before the launch. Takes over a pin on the slot. */
void cg_watch_add(struct cg_watch *watch, struct cg_slot *slot, const struct cg_pointer *pointer,
                  struct cg_record *launch);

/* After it, whatever its status. */
void cg_watch_end(const struct cg_watch *watch);

/* Last: says which point of the stream lies past the copies. */
void cg_watch_submit(const struct cg_watch *watch, struct cg_mark done);

/* Compares the checks that the GPU has finished. */
void cg_canaries_collect(struct cg_arena *arena);

/* Checks at once. False if the GPU would not answer in time, and may yet read the slot. */
bool cg_canary_check_now(struct cg_slot *slot);

/* Whether every check that was made at once has run. Only for an arena that has canaries. */
bool cg_canaries_are_settled(const struct cg_arena *arena);

/* Drops the checks of an arena whose context has ended. */
void cg_canaries_end(struct cg_arena *arena);

#endif
