/*
 * Recognises a native stack that was seen before, without unwinding it.
 *
 * Unwinding is a chain of dependent cache misses. But from the same stack pointer, a stack is the
 * same if each of its return addresses is still in its slot, and those can be read all at once.
 */
#ifndef CG_STACK_SHORTCUT_H
#define CG_STACK_SHORTCUT_H

#include "preload/stack/stack.h"

/* Where a stack is being taken from. */
struct cg_shortcut_key {
    uintptr_t frame; /* of the function that takes it */
    uint64_t hint;
};

void cg_shortcuts_start(void *libunwind);

/* 0 if it is not recognised, or if its modules are due for a check. */
cg_stack_id cg_shortcut_find(const struct cg_shortcut_key *key);

/* The same with that check. This and the next enter the loader, and need the fork gate. */
cg_stack_id cg_shortcut_check(const struct cg_shortcut_key *key);

/* Notes where the calling thread's return addresses lie. That is slow, so it is rationed. */
void cg_shortcut_learn(const struct cg_shortcut_key *key, cg_stack_id id);

#endif
