/* The rules for cublasLtMatmul and cublasLtMatrixTransform. */
#ifndef CG_RULES_LT_CALLS_H
#define CG_RULES_LT_CALLS_H

#include "preload/state/record.h"

/* Before a call of a cuBLASLt function that has a `check`. */
void cg_lt_check(struct cg_record *call);

#endif
