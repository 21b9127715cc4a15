/* The shapes of each cuBLAS routine's operands, in terms of the roles of its arguments. */
#ifndef CG_RULES_BLAS_ROUTINES_H
#define CG_RULES_BLAS_ROUTINES_H

#include "api/function.h"

#define CG_BLAS_MOST_OPERANDS 3

/* The arguments that make up one operand. A function need not have them all. */
struct cg_blas_roles {
    enum cg_role address;
    enum cg_role type;
    enum cg_role step;
    enum cg_role stride;
};

/* Those from CG_BLAS_TRIANGLE on are square, and follow `uplo` and `diag`. */
enum cg_blas_storage {
    CG_BLAS_VECTOR,
    CG_BLAS_GENERAL,
    CG_BLAS_GENERAL_BAND,
    CG_BLAS_TRIANGLE,
    CG_BLAS_TRIANGLE_BAND,
    CG_BLAS_PACKED,
};

struct cg_blas_shape {
    const struct cg_blas_roles *roles; /* NULL after the last operand */
    enum cg_blas_storage storage;
    enum cg_role rows; /* also a vector's length, and a square's side */
    enum cg_role cols;
    enum cg_role swap;   /* exchanges rows and cols, unless it is CUBLAS_OP_N or CUBLAS_SIDE_LEFT */
    enum cg_role factor; /* the scalar that multiplies it */
    unsigned flags;      /* enum cg_operand_flag */
};

struct cg_blas_routine {
    int level;          /* 1 to 3; the extensions count as 3. 0 for a check that is not ours */
    bool needs_forward; /* it does nothing unless the increment is positive */
    struct cg_blas_shape operands[CG_BLAS_MOST_OPERANDS];
};

extern const struct cg_blas_routine cg_blas_routines[CG_CHECK_TOTAL];

#endif
