/* Driver functions that were handed out unwrapped, because their ABI is unknown. Thread-safe. */
#ifndef CG_STATE_LOOKUPS_H
#define CG_STATE_LOOKUPS_H

#include <stddef.h>

/* Counts it, and keeps the first few names. */
void cg_lookups_note_unwrapped(const char *name);

/* NULL past the last. */
const char *cg_lookups_unwrapped(size_t index);

#endif
