/* The buffers that a cuBLASLt matmul descriptor points to: bias, auxiliary matrix and scales. */
#ifndef CG_RULES_LT_EXTRAS_H
#define CG_RULES_LT_EXTRAS_H

#include "preload/rules/lt_descriptors.h"

/* A product whose shapes agree, and whose result is not empty. */
struct cg_lt_product {
    struct cg_record *call;
    struct cg_lt_operation operation;
    struct cg_lt_layout a;
    struct cg_lt_layout b;
    struct cg_lt_layout d;
    int64_t batches;
};

/* Whether a cudaDataType is one of the floating-point types of 8 bits or fewer. */
static inline bool cg_lt_is_narrow(int64_t type)
{
    return type >= CUDA_R_8F_E4M3 && type <= CUDA_R_4F_E2M1;
}

void cg_lt_check_extras(const struct cg_lt_product *product);

#endif
