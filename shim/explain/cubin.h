/* What a cubin says of one of its kernels. */
#ifndef CG_EXPLAIN_CUBIN_H
#define CG_EXPLAIN_CUBIN_H

#include <stddef.h>

#include "trace/json.h"

#define CG_NO_OFFSET UINT64_MAX

/*
 * A trace's `device_code`: the kernel's static shared memory, whether it calls malloc, and the
 * function and line at `offset` in its code. NULL if it is not there. The image is overwritten.
 */
cJSON *cg_cubin_describe(char *image, size_t size, const char *symbol, uint64_t offset);

#endif
