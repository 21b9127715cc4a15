/* Which elements a BLAS operand addresses. Pure arithmetic, which no argument can overflow. */
#ifndef CG_RULES_BLAS_FOOTPRINT_H
#define CG_RULES_BLAS_FOOTPRINT_H

#include "preload/rules/buffers.h"

/*
 * Element (i, j) of batch b lies origin + i + j * step + b * stride elements from `address`, and
 * belongs to the operand if lowest <= i - j <= highest. That describes rectangles, triangles and
 * bands; a vector is a single row.
 */
struct cg_footprint {
    uint64_t address;
    int64_t bits; /* of an element: 1 to 128 */
    int64_t rows;
    int64_t cols;
    int64_t step; /* not negative */
    int64_t origin;
    int64_t lowest;
    int64_t highest;
    int64_t batches;
    int64_t stride;
};

static inline struct cg_footprint cg_footprint_rectangle(uint64_t address, int64_t bits,
                                                         int64_t rows, int64_t cols, int64_t step)
{
    return (struct cg_footprint){address, bits, rows, cols, step, 0, INT64_MIN, INT64_MAX, 1, 0};
}

/* Bytes relative to the address: [low, high). */
struct cg_span {
    cg_extent low;
    cg_extent high;
};

/* From the first addressed byte to the last; {0, 0} if there is none. */
struct cg_span cg_footprint_span(const struct cg_footprint *footprint);

/*
 * These are true only with proof: the search gives up on elements that are not whole bytes, and
 * after about a thousand steps.
 */
bool cg_footprints_overlap(const struct cg_footprint *a, const struct cg_footprint *b);
bool cg_footprint_batches_overlap(const struct cg_footprint *footprint);

/* The bits in one element of a cudaDataType; 0 for a type that is newer than our headers. */
int cg_blas_type_bits(int64_t type);

#endif
