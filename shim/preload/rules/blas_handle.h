/* What a cuBLAS handle's setters mean for the calls that use it. */
#ifndef CG_RULES_BLAS_HANDLE_H
#define CG_RULES_BLAS_HANDLE_H

#include "preload/rules/blas_scalars.h"

struct cg_blas_handle {
    enum cg_scalar_home scalars;
    const struct cg_record *workspace; /* its setter; NULL for the library's own */
};

/* Of the call's first argument. All zero if the handle is unknown. */
struct cg_blas_handle cg_blas_handle_of(const struct cg_record *call);

void cg_blas_check_workspace(struct cg_record *call, const struct cg_blas_handle *handle);

#endif
