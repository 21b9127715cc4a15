#include "preload/rules/blas_routines.h"

#include "preload/rules/blas_operands.h"

#define ROLES(name)                                                                                \
    {                                                                                              \
        CG_ROLE_BLAS_##name, CG_ROLE_BLAS_##name##_TYPE, CG_ROLE_BLAS_##name##_STEP,               \
            CG_ROLE_BLAS_##name##_STRIDE                                                           \
    }

static const struct cg_blas_roles A = ROLES(A);
static const struct cg_blas_roles B = ROLES(B);
static const struct cg_blas_roles C = ROLES(C);
static const struct cg_blas_roles X = ROLES(X);
static const struct cg_blas_roles Y = ROLES(Y);
static const struct cg_blas_roles AP = {.address = CG_ROLE_BLAS_PACKED};

#define CG_ROLE_BLAS__ CG_ROLE_NONE
#define READ 0
#define WRITTEN CG_OPERAND_WRITTEN
#define IN_PLACE CG_OPERAND_IN_PLACE
#define OPTIONAL CG_OPERAND_OPTIONAL

/* `_` stands for no argument. */
#define OPERAND(roles, storage, rows, cols, swap, factor, flags)                                   \
    {                                                                                              \
        &(roles), CG_BLAS_##storage, CG_ROLE_BLAS_##rows, CG_ROLE_BLAS_##cols,                     \
            CG_ROLE_BLAS_##swap, CG_ROLE_BLAS_##factor, flags                                      \
    }
#define ROUTINE(name, number, ...)                                                                 \
    [CG_CHECK_BLAS_##name] = {.level = (number), .operands = {__VA_ARGS__}}

/* clang-format off */
const struct cg_blas_routine cg_blas_routines[CG_CHECK_TOTAL] = {
    [CG_CHECK_BLAS_SCALARS] = {.level = 1},
    [CG_CHECK_BLAS_REDUCE] = {1, true, {OPERAND(X, VECTOR, N, _, _, _, READ)}},
    [CG_CHECK_BLAS_SCAL] = {1, true, {OPERAND(X, VECTOR, N, _, _, _, WRITTEN)}},
    /*      operand, storage, rows, cols, swap, factor, flags */
    ROUTINE(DOT, 1,
        OPERAND(X, VECTOR, N, _, _, _, READ),
        OPERAND(Y, VECTOR, N, _, _, _, READ)),
    ROUTINE(AXPY, 1,
        OPERAND(X, VECTOR, N, _, _, ALPHA, READ),
        OPERAND(Y, VECTOR, N, _, _, _, WRITTEN)),
    ROUTINE(SWAP, 1,
        OPERAND(X, VECTOR, N, _, _, _, WRITTEN),
        OPERAND(Y, VECTOR, N, _, _, _, WRITTEN)),
    ROUTINE(GEMV, 2,
        OPERAND(A, GENERAL, M, N, _, ALPHA, READ),
        OPERAND(X, VECTOR, N, M, TRANS, ALPHA, READ),
        OPERAND(Y, VECTOR, M, N, TRANS, _, WRITTEN)),
    ROUTINE(GBMV, 2,
        OPERAND(A, GENERAL_BAND, M, N, _, ALPHA, READ),
        OPERAND(X, VECTOR, N, M, TRANS, ALPHA, READ),
        OPERAND(Y, VECTOR, M, N, TRANS, _, WRITTEN)),
    ROUTINE(SYMV, 2,
        OPERAND(A, TRIANGLE, N, _, _, ALPHA, READ),
        OPERAND(X, VECTOR, N, _, _, ALPHA, READ),
        OPERAND(Y, VECTOR, N, _, _, _, WRITTEN)),
    ROUTINE(SBMV, 2,
        OPERAND(A, TRIANGLE_BAND, N, _, _, ALPHA, READ),
        OPERAND(X, VECTOR, N, _, _, ALPHA, READ),
        OPERAND(Y, VECTOR, N, _, _, _, WRITTEN)),
    ROUTINE(SPMV, 2,
        OPERAND(AP, PACKED, N, _, _, ALPHA, READ),
        OPERAND(X, VECTOR, N, _, _, ALPHA, READ),
        OPERAND(Y, VECTOR, N, _, _, _, WRITTEN)),
    ROUTINE(TRMV, 2,
        OPERAND(A, TRIANGLE, N, _, _, _, READ),
        OPERAND(X, VECTOR, N, _, _, _, WRITTEN)),
    ROUTINE(TBMV, 2,
        OPERAND(A, TRIANGLE_BAND, N, _, _, _, READ),
        OPERAND(X, VECTOR, N, _, _, _, WRITTEN)),
    ROUTINE(TPMV, 2,
        OPERAND(AP, PACKED, N, _, _, _, READ),
        OPERAND(X, VECTOR, N, _, _, _, WRITTEN)),
    ROUTINE(GER, 2,
        OPERAND(X, VECTOR, M, _, _, ALPHA, READ),
        OPERAND(Y, VECTOR, N, _, _, ALPHA, READ),
        OPERAND(A, GENERAL, M, N, _, _, WRITTEN)),
    ROUTINE(SYR, 2,
        OPERAND(X, VECTOR, N, _, _, ALPHA, READ),
        OPERAND(Y, VECTOR, N, _, _, ALPHA, READ),
        OPERAND(A, TRIANGLE, N, _, _, _, WRITTEN)),
    ROUTINE(SPR, 2,
        OPERAND(X, VECTOR, N, _, _, ALPHA, READ),
        OPERAND(Y, VECTOR, N, _, _, ALPHA, READ),
        OPERAND(AP, PACKED, N, _, _, _, WRITTEN)),
    ROUTINE(GEMM, 3,
        OPERAND(A, GENERAL, M, K, TRANS, ALPHA, READ),
        OPERAND(B, GENERAL, K, N, TRANS_B, ALPHA, READ),
        OPERAND(C, GENERAL, M, N, _, _, WRITTEN)),
    ROUTINE(SYMM, 3,
        OPERAND(A, TRIANGLE, M, N, SIDE, ALPHA, READ),
        OPERAND(B, GENERAL, M, N, _, ALPHA, READ),
        OPERAND(C, GENERAL, M, N, _, _, WRITTEN)),
    ROUTINE(SYRK, 3,
        OPERAND(A, GENERAL, N, K, TRANS, ALPHA, READ),
        OPERAND(B, GENERAL, N, K, TRANS, ALPHA, READ),
        OPERAND(C, TRIANGLE, N, _, _, _, WRITTEN)),
    ROUTINE(TRMM, 3,
        OPERAND(A, TRIANGLE, M, N, SIDE, ALPHA, OPTIONAL),
        OPERAND(B, GENERAL, M, N, _, ALPHA, OPTIONAL | IN_PLACE),
        OPERAND(C, GENERAL, M, N, _, _, WRITTEN)),
    ROUTINE(TRSM, 3,
        OPERAND(A, TRIANGLE, M, N, SIDE, ALPHA, OPTIONAL),
        OPERAND(B, GENERAL, M, N, _, _, WRITTEN)),
    ROUTINE(GEAM, 3,
        OPERAND(A, GENERAL, M, N, TRANS, ALPHA, OPTIONAL | IN_PLACE),
        OPERAND(B, GENERAL, M, N, TRANS_B, BETA, OPTIONAL | IN_PLACE),
        OPERAND(C, GENERAL, M, N, _, _, WRITTEN)),
    ROUTINE(DGMM, 3,
        OPERAND(A, GENERAL, M, N, _, _, IN_PLACE),
        OPERAND(X, VECTOR, M, N, SIDE, _, READ),
        OPERAND(C, GENERAL, M, N, _, _, WRITTEN)),
    ROUTINE(TPTTR, 3,
        OPERAND(AP, PACKED, N, _, _, _, READ),
        OPERAND(A, TRIANGLE, N, _, _, _, WRITTEN)),
    ROUTINE(TRTTP, 3,
        OPERAND(A, TRIANGLE, N, _, _, _, READ),
        OPERAND(AP, PACKED, N, _, _, _, WRITTEN)),
    ROUTINE(LU, 3,
        OPERAND(A, GENERAL, N, N, _, _, READ),
        OPERAND(B, GENERAL, N, K, _, _, WRITTEN),
        OPERAND(C, GENERAL, N, N, _, _, WRITTEN)),
    ROUTINE(QR, 3,
        OPERAND(A, GENERAL, M, N, _, _, WRITTEN),
        OPERAND(C, GENERAL, M, K, _, _, WRITTEN)),
};
/* clang-format on */
