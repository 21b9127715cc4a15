/* Counts the program's calls of dlclose, since asking the loader takes its lock. Thread-safe. */
#ifndef CG_STACK_UNLOADS_H
#define CG_STACK_UNLOADS_H

#include <stdint.h>

/*
 * 0 while one is under way. Otherwise, as long as it stays the same, nothing has been unloaded,
 * except by glibc for itself or by a library that was loaded with RTLD_DEEPBIND.
 */
uint64_t cg_unloads_stamp(void);

#endif
