#include "preload/rules/lt_calls.h"

#include <inttypes.h>

#include "preload/rules/findings.h"
#include "preload/rules/lt_extras.h"
#include "preload/state/tally.h"

#define WORKSPACE_ALIGNMENT 256
#define NARROW_ALIGNMENT 16

/* The positions of the arguments. Each matrix is followed by its layout. */
enum { OPERATION = 1, ALPHA = 2, A = 3 };
enum { MATMUL_B = 5, MATMUL_BETA = 7, MATMUL_C = 8, MATMUL_D = 10, WORKSPACE = 13, WORKSPACE_SIZE };
enum { TRANSFORM_BETA = 5, TRANSFORM_B = 6, TRANSFORM_C = 8 };
#define LAYOUT_OF(matrix) ((matrix) + 1)

struct size {
    int64_t rows;
    int64_t cols;
};

static struct size as_used(const struct cg_lt_layout *layout, int64_t operation)
{
    return operation == CUBLAS_OP_N ? (struct size){layout->rows, layout->cols}
                                    : (struct size){layout->cols, layout->rows};
}

static struct cg_scalar scalar_at(const struct cg_record *call, int index, int64_t type,
                                  bool is_on_host)
{
    return (struct cg_scalar){call->function->params[index].name, call->args[index],
                              (unsigned)cg_blas_type_bits(type) / 8,
                              is_on_host ? CG_SCALAR_ON_HOST : CG_SCALAR_ON_DEVICE};
}

static bool check_shapes(const struct cg_lt_product *product)
{
    const int64_t *attributes = product->operation.attributes;
    struct size a = as_used(&product->a, attributes[CUBLASLT_MATMUL_DESC_TRANSA]);
    struct size b = as_used(&product->b, attributes[CUBLASLT_MATMUL_DESC_TRANSB]);
    const struct cg_lt_layout *d = &product->d;

    if (cg_keeps(CG_RULE_LT_SHAPE, a.cols == b.rows && a.rows == d->rows && b.cols == d->cols))
        return true;
    cg_flag(product->call, CG_RULE_LT_SHAPE,
            "op(A) is %" PRId64 "x%" PRId64 " and op(B) is %" PRId64 "x%" PRId64 ", but for a D of "
            "%" PRId64 "x%" PRId64 " they must be %" PRId64 "xk and kx%" PRId64 "; a layout "
            "describes the matrix as it is stored, before TRANSA or TRANSB",
            a.rows, a.cols, b.rows, b.cols, d->rows, d->cols, d->rows, d->cols);
    return false;
}

/* One value for each row of D. */
static void check_factor_vector(const struct cg_lt_product *product, const struct cg_scalar *factor,
                                int64_t stride)
{
    if (!cg_scalar_check(product->call, factor) || !factor->bytes)
        return;

    struct cg_operand operand =
        cg_operand_array(factor->name, factor->address, (int)factor->bytes * 8, product->d.rows);
    operand.footprint.batches = product->batches;
    operand.footprint.stride = stride;
    if (product->d.attributes[CUBLASLT_MATRIX_LAYOUT_ORDER] != CUBLASLT_ORDER_ROW)
        cg_operands_check(product->call, &operand, 1);
}

static void check_factors(const struct cg_lt_product *product, const struct cg_scalar *alpha,
                          const struct cg_scalar *beta)
{
    const int64_t *attributes = product->operation.attributes;

    switch (attributes[CUBLASLT_MATMUL_DESC_POINTER_MODE]) {
    case CUBLASLT_POINTER_MODE_DEVICE_VECTOR:
        check_factor_vector(product, alpha, 0);
        check_factor_vector(product, beta, 0);
        break;
    case CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO:
        check_factor_vector(product, alpha, 0);
        break;
    case CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST:
        check_factor_vector(product, alpha,
                            attributes[CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE]);
        cg_scalar_check(product->call, beta);
        break;
    default:
        cg_scalar_check(product->call, alpha);
        cg_scalar_check(product->call, beta);
    }
}

static void check_alignment(struct cg_record *call, int index, unsigned alignment, const char *why)
{
    uint64_t address = call->args[index];

    if (cg_breaks(CG_RULE_LT_ALIGNMENT, address % alignment))
        cg_flag(call, CG_RULE_LT_ALIGNMENT,
                "%s (0x%" PRIx64 ") is aligned to %" PRIu64 " bytes, but %s needs %u; round its "
                "offset up",
                call->function->params[index].name, address, address & -address, why, alignment);
}

static void check_workspace(struct cg_record *call)
{
    int64_t size = (int64_t)CG_MIN(call->args[WORKSPACE_SIZE], INT64_MAX);

    /* Without a workspace, an algorithm that needs none still runs. */
    if (!size || !call->args[WORKSPACE])
        return;

    struct cg_operand operand = cg_operand_array("workspace", call->args[WORKSPACE], 8, size);
    check_alignment(call, WORKSPACE, WORKSPACE_ALIGNMENT, "cuBLASLt");
    cg_operands_check(call, &operand, 1);
}

/* With a beta of 0, frameworks pass anything for C and its layout. */
static bool build_addend(const struct cg_lt_product *product, const struct cg_scalar *beta,
                         struct cg_operand *operand)
{
    const struct cg_lt_layout *d = &product->d;
    struct cg_lt_layout c;

    if (!cg_lt_read_layout(product->call, LAYOUT_OF(MATMUL_C), &c))
        return false;

    int64_t step = c.attributes[CUBLASLT_MATRIX_LAYOUT_LD];
    bool is_same_size = c.rows == d->rows && c.cols == d->cols;
    bool is_like_d =
        is_same_size && step == d->attributes[CUBLASLT_MATRIX_LAYOUT_LD] &&
        c.attributes[CUBLASLT_MATRIX_LAYOUT_ORDER] == d->attributes[CUBLASLT_MATRIX_LAYOUT_ORDER];
    if (!is_like_d && cg_scalar_read(beta) != CG_SCALAR_NONZERO)
        return false;
    if (!is_same_size && step) {
        cg_flag(product->call, CG_RULE_LT_SHAPE,
                "C is %" PRId64 "x%" PRId64 ", but must be %" PRId64 "x%" PRId64
                " like D; to broadcast it, give it that size and a leading dimension of 0",
                c.rows, c.cols, d->rows, d->cols);
        return false;
    }
    return cg_lt_operand(product->call, MATMUL_C, &c, product->batches,
                         CG_OPERAND_OPTIONAL | CG_OPERAND_IN_PLACE, operand);
}

static void check_matrices(const struct cg_lt_product *product, const struct cg_scalar *alpha,
                           const struct cg_scalar *beta)
{
    struct cg_record *call = product->call;
    const int64_t *attributes = product->operation.attributes;
    /* With another fill mode, only a triangle of D is written. */
    bool is_full = attributes[CUBLASLT_MATMUL_DESC_FILL_MODE] == CUBLAS_FILL_MODE_FULL;
    struct cg_operand operands[4];
    size_t count = 0;

    if (cg_lt_operand(call, A, &product->a, product->batches, 0, &operands[count]))
        operands[count++].factor = alpha;
    if (cg_lt_operand(call, MATMUL_B, &product->b, product->batches, 0, &operands[count]))
        operands[count++].factor = alpha;
    if (cg_lt_operand(call, MATMUL_D, &product->d, product->batches,
                      CG_OPERAND_WRITTEN | (is_full ? 0 : CG_OPERAND_INEXACT), &operands[count])) {
        count++;
        if (attributes[CUBLASLT_MATMUL_DESC_POINTER_MODE] !=
                CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO &&
            build_addend(product, beta, &operands[count]))
            operands[count++].factor = beta;
    }
    cg_operands_check(call, operands, count);

    if (cg_lt_is_narrow(product->a.type) &&
        product->d.attributes[CUBLASLT_MATRIX_LAYOUT_BATCH_MODE] == CUBLASLT_BATCH_MODE_STRIDED) {
        static const int matrices[] = {A, MATMUL_B, MATMUL_D};

        for (size_t i = 0; i < CG_COUNT(matrices); i++)
            check_alignment(call, matrices[i], NARROW_ALIGNMENT, "a product of 8 bits or fewer");
    }
}

static void check_matmul(struct cg_record *call)
{
    struct cg_lt_product product;

    product.call = call;
    if (!cg_lt_read_matmul(call, OPERATION, &product.operation) ||
        !cg_lt_read_layout(call, LAYOUT_OF(A), &product.a) ||
        !cg_lt_read_layout(call, LAYOUT_OF(MATMUL_B), &product.b) ||
        !cg_lt_read_layout(call, LAYOUT_OF(MATMUL_D), &product.d))
        return;
    cg_tally(CG_TALLY_CHECKED_CUBLASLT);
    product.batches = product.d.attributes[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT];
    if (!product.d.rows || !product.d.cols || product.batches <= 0 || !check_shapes(&product))
        return;

    int64_t mode = product.operation.attributes[CUBLASLT_MATMUL_DESC_POINTER_MODE];
    int64_t type = product.operation.attributes[CUBLASLT_MATMUL_DESC_SCALE_TYPE];
    struct cg_scalar alpha = scalar_at(call, ALPHA, type, mode == CUBLASLT_POINTER_MODE_HOST);
    struct cg_scalar beta =
        scalar_at(call, MATMUL_BETA, type,
                  mode == CUBLASLT_POINTER_MODE_HOST ||
                      mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
    check_factors(&product, &alpha, &beta);
    check_matrices(&product, &alpha, &beta);
    cg_lt_check_extras(&product);
    check_workspace(call);
}

static void check_transform(struct cg_record *call)
{
    static const struct {
        int matrix, factor, operation;
    } terms[] = {
        {A, ALPHA, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA},
        {TRANSFORM_B, TRANSFORM_BETA, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB},
    };
    struct cg_lt_operation transform;
    struct cg_lt_layout result;
    struct cg_scalar factors[CG_COUNT(terms)];
    struct cg_operand operands[CG_COUNT(terms) + 1];
    size_t count = 0;

    if (!cg_lt_read_transform(call, OPERATION, &transform) ||
        !cg_lt_read_layout(call, LAYOUT_OF(TRANSFORM_C), &result))
        return;
    cg_tally(CG_TALLY_CHECKED_CUBLASLT);

    const int64_t *attributes = transform.attributes;
    int64_t batches = result.attributes[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT];
    if (batches <= 0 ||
        !cg_lt_operand(call, TRANSFORM_C, &result, batches, CG_OPERAND_WRITTEN, &operands[count++]))
        return;
    for (size_t i = 0; i < CG_COUNT(terms); i++) {
        int64_t operation = attributes[terms[i].operation];
        struct cg_lt_layout layout;

        /* Either term may be left out. */
        if (!call->args[terms[i].matrix] || !call->args[terms[i].factor] ||
            !cg_lt_read_layout(call, LAYOUT_OF(terms[i].matrix), &layout))
            continue;
        factors[i] = scalar_at(
            call, terms[i].factor, attributes[CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE],
            attributes[CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE] == CUBLASLT_POINTER_MODE_HOST);
        cg_scalar_check(call, &factors[i]);

        /* The headers do not say what happens when the sizes differ. */
        struct size size = as_used(&layout, operation);
        if (size.rows == result.rows && size.cols == result.cols &&
            cg_lt_operand(call, terms[i].matrix, &layout, batches,
                          CG_OPERAND_OPTIONAL |
                              (operation == CUBLAS_OP_N ? CG_OPERAND_IN_PLACE : 0),
                          &operands[count]))
            operands[count++].factor = &factors[i];
    }
    cg_operands_check(call, operands, count);
}

void cg_lt_check(struct cg_record *call)
{
    /* cuBLAS and cuDNN do their own products through cuBLASLt. */
    if (call->enclosing)
        return;
    if (call->function->check == CG_CHECK_LT_MATMUL)
        check_matmul(call);
    else if (call->function->check == CG_CHECK_LT_TRANSFORM)
        check_transform(call);
}
