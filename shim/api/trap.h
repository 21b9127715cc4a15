/* The errors in which a trap instruction ends. */
#ifndef CG_API_TRAP_H
#define CG_API_TRAP_H

#include <stdbool.h>

#include "api/generated/driver.h"

/* A failed assertion is a trap too. On a busy GPU the driver has given it each of these. */
static inline bool cg_code_is_trap(int code)
{
    return code == CUDA_ERROR_ASSERT || code == CUDA_ERROR_ILLEGAL_INSTRUCTION ||
           code == CUDA_ERROR_LAUNCH_FAILED;
}

#endif
