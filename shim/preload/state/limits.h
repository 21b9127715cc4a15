/* Where the shim has fallen short of what the user asked for. Thread-safe. */
#ifndef CG_STATE_LIMITS_H
#define CG_STATE_LIMITS_H

#include <stddef.h>

/* Notes and prints a sentence that lives for ever. Repeats are dropped. */
void cg_limit_announce(const char *sentence);

/* Counts a driver function that was handed out unwrapped, because its ABI is unknown. */
void cg_limit_note_unwrapped(const char *name);

/* The sentences, and the first few of those names. NULL past the last. */
const char *cg_limit(size_t index);
const char *cg_limit_unwrapped(size_t index);

#endif
