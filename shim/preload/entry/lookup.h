/* cuGetProcAddress and cudaGetDriverEntryPoint: the driver answers, and a wrapper takes its place.
 */
#ifndef CG_ENTRY_LOOKUP_H
#define CG_ENTRY_LOOKUP_H

#include "api/function.h"

extern void (*const cg_wrappers[CG_ENTRY_COUNT])(void);

/* After the real lookup. Returns `status`. */
int cg_lookup_substitute(unsigned entry, const uint64_t *args, int status);

#endif
