/*
 * Standing between libcuda and the C library. Only libcuda's own table of imports is changed, so
 * the rest of the program, and a process that never uses CUDA, call what they always did.
 */
#ifndef CG_DRIVER_IMPORTS_H
#define CG_DRIVER_IMPORTS_H

#include <stdbool.h>

/*
 * Sends libcuda's calls of `name` to `replacement`, having stored in `*onward` where they led,
 * which may be another interposer. False if it has no such import. Enters the loader.
 */
bool cg_imports_replace(const char *name, void *replacement, void *onward);

#endif
