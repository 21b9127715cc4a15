/* Recycled blocks, so that a program in its steady state causes no allocation. Thread-safe. */
#ifndef CG_HOST_POOL_H
#define CG_HOST_POOL_H

#include <stddef.h>

/* Not cleared. Its first 48 bytes lie in one cache line. NULL without memory. */
void *cg_pool_take(size_t size);

/* How much of it may be used, which is often more than was asked for. */
size_t cg_pool_size(const void *memory);

/* Accepts NULL. */
void cg_pool_give(void *memory);

#endif
