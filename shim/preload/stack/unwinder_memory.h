/*
 * libunwind tests addresses by writing them into a pipe that it keeps open. Threads race to open
 * it, and if the program closes the descriptors and opens others, libunwind reads and writes those.
 * So while the shim unwinds, memory is read for it instead.
 */
#ifndef CG_STACK_UNWINDER_MEMORY_H
#define CG_STACK_UNWINDER_MEMORY_H

#include <stdbool.h>

/* As the names of libunwind's functions have it. */
#if defined(__x86_64__)
#define CG_ARCHITECTURE "x86_64"
#else
#define CG_ARCHITECTURE "aarch64"
#endif

/* Before any thread unwinds with this library. Enters the loader. */
void cg_unwinder_memory_start(void *libunwind);

/* Brackets the calling thread's use of it: the program may be using the same copy. */
void cg_unwinder_memory_use(bool is_on);

#endif
