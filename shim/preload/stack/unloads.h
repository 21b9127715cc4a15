/* Counts the program's calls of dlclose, since asking the loader takes its lock. Thread-safe. */
#ifndef CG_STACK_UNLOADS_H
#define CG_STACK_UNLOADS_H

#include <stdint.h>

/*
 * 0 while one is under way. Otherwise, as long as it stays the same, nothing has been unloaded,
 * except through glibc's own dlclose: from glibc, a handle on it, or a deep-bound library.
 */
uint64_t cg_unloads_stamp(void);

#endif
