/* cuBLASLt's descriptors, read from the records of their setters. */
#ifndef CG_RULES_LT_DESCRIPTORS_H
#define CG_RULES_LT_DESCRIPTORS_H

#include "api/generated/cublas.h"
#include "preload/rules/blas_operands.h"

/* Attributes are indexed by their enum values. */
struct cg_lt_layout {
    int64_t type;
    int64_t rows;
    int64_t cols;
    int64_t attributes[CUBLASLT_MATRIX_LAYOUT_BATCH_MODE + 1];
};

struct cg_lt_operation {
    int64_t attributes[CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR + 1];
};

/* Each reads the argument at `index`, and is false unless all of its state is surely known. */
bool cg_lt_read_layout(const struct cg_record *call, int index, struct cg_lt_layout *layout);
bool cg_lt_read_matmul(const struct cg_record *call, int index, struct cg_lt_operation *matmul);
bool cg_lt_read_transform(const struct cg_record *call, int index,
                          struct cg_lt_operation *transform);

/*
 * Describes the matrix at argument `index`, in no more than `batches` batches. False if it cannot
 * be checked further; a wrong leading dimension is flagged.
 */
bool cg_lt_operand(struct cg_record *call, int index, const struct cg_lt_layout *layout,
                   int64_t batches, unsigned flags, struct cg_operand *operand);

#endif
