/* The rules for cuBLAS's routines. */
#ifndef CG_RULES_BLAS_CALLS_H
#define CG_RULES_BLAS_CALLS_H

#include "preload/state/record.h"

/* Before a call of a cuBLAS function that has a `check`. */
void cg_blas_check(struct cg_record *call);

#endif
