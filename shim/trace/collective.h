/* The one definition of a collective. */
#ifndef CG_TRACE_COLLECTIVE_H
#define CG_TRACE_COLLECTIVE_H

#include <stdbool.h>

/*
 * Whether a kernel works together with other GPUs, by its name: mangled or not, or NULL. It may
 * need work that comes after it, so nobody waits for it, and its hang or fault may be another's.
 */
bool cg_is_collective(const char *kernel_name);

#endif
