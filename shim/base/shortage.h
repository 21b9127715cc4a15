/*
 * Running out of memory. After one failed allocation the shim's picture of the program has a hole
 * in it, from which it could blame the wrong call. So it stops for good. The
 * other programs end, so code that only they link need not check for NULL.
 */
#ifndef CG_BASE_SHORTAGE_H
#define CG_BASE_SHORTAGE_H

#include <stdbool.h>

/* The hook runs on each thread that meets a shortage, whatever locks that holds. */
void cg_shortage_set_hook(void (*hook)(bool is_first));

/* Returns `memory`, and notes a shortage if that is NULL. The C allocator's results pass here. */
void *cg_shortage_check(void *memory);

bool cg_shortage_happened(void);

#endif
