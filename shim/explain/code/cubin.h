/* What a cubin says of one of its kernels. */
#ifndef CG_EXPLAIN_CODE_CUBIN_H
#define CG_EXPLAIN_CODE_CUBIN_H

#include <stddef.h>

#include "trace/json.h"

#define CG_NO_OFFSET UINT64_MAX

/*
 * A trace's `device_code`: the kernel's static shared memory, whether it calls malloc, and the
 * function, line and inlined callers at `offset` in its code. NULL if it is not there. The image is
 * overwritten.
 */
cJSON *cg_cubin_describe(char *image, size_t size, const char *symbol, uint64_t offset);

/* In a cubin as the driver has relocated it: the function around an address, to be freed. */
char *cg_cubin_symbol_at(char *image, size_t size, uint64_t address, uint64_t *offset);

/* A function's instructions, and those that follow it in its section. */
struct cg_code {
    uint8_t *bytes; /* in the image; NULL if the function is not there */
    size_t size;
    unsigned architecture; /* 90 for sm_90 */
};

struct cg_code cg_cubin_code(char *image, size_t size, const char *symbol);

/* Whether a file of device code is the CUDA toolkit's or Triton's own. */
bool cg_is_toolkit_source(const char *file);

/* Such lines tell the least. The first of its `callers` that is not one becomes the place. */
void cg_pass_over_toolkit(cJSON *place);

#endif
