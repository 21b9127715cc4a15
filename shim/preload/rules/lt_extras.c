#include "preload/rules/lt_extras.h"

#include <inttypes.h>

#include "preload/rules/findings.h"

#define ATTRIBUTE(product, name) ((product)->operation.attributes[CUBLASLT_MATMUL_DESC_##name])

enum bias { NO_BIAS, BIAS_PER_ROW, BIAS_PER_COLUMN };
enum aux { NO_AUX, AUX_MASK, AUX_MATRIX };

static const struct epilogue {
    cublasLtEpilogue_t value;
    enum bias bias;
    enum aux aux;
} epilogues[] = {
    {CUBLASLT_EPILOGUE_DEFAULT, NO_BIAS, NO_AUX},
    {CUBLASLT_EPILOGUE_BIAS, BIAS_PER_ROW, NO_AUX},
    {CUBLASLT_EPILOGUE_RELU_BIAS, BIAS_PER_ROW, NO_AUX},
    {CUBLASLT_EPILOGUE_GELU_BIAS, BIAS_PER_ROW, NO_AUX},
    {CUBLASLT_EPILOGUE_RELU_AUX, NO_BIAS, AUX_MASK},
    {CUBLASLT_EPILOGUE_RELU_AUX_BIAS, BIAS_PER_ROW, AUX_MASK},
    {CUBLASLT_EPILOGUE_DRELU, NO_BIAS, AUX_MASK},
    {CUBLASLT_EPILOGUE_DRELU_BGRAD, BIAS_PER_ROW, AUX_MASK},
    {CUBLASLT_EPILOGUE_GELU_AUX, NO_BIAS, AUX_MATRIX},
    {CUBLASLT_EPILOGUE_GELU_AUX_BIAS, BIAS_PER_ROW, AUX_MATRIX},
    {CUBLASLT_EPILOGUE_DGELU, NO_BIAS, AUX_MATRIX},
    {CUBLASLT_EPILOGUE_DGELU_BGRAD, BIAS_PER_ROW, AUX_MATRIX},
    {CUBLASLT_EPILOGUE_BGRADA, BIAS_PER_ROW, NO_AUX},
    {CUBLASLT_EPILOGUE_BGRADB, BIAS_PER_COLUMN, NO_AUX},
};

/* Unless it is set, the type is D's. Narrow products have exceptions, but none below 16 bits. */
static int element_bits(const struct cg_lt_product *product, int64_t type)
{
    int bits = cg_blas_type_bits(type == -1 ? product->d.type : type);

    return type == -1 && cg_lt_is_narrow(product->a.type) ? CG_MIN(bits, 16) : bits;
}

static bool is_set(const struct cg_lt_product *product, int64_t pointer, const char *attribute)
{
    if (cg_breaks(CG_RULE_LT_EPILOGUE, !pointer))
        cg_flag(product->call, CG_RULE_LT_EPILOGUE,
                "the epilogue is %s, but CUBLASLT_MATMUL_DESC_%s is NULL; set it, or choose "
                "another epilogue",
                cg_enum_name("cublasLtEpilogue_t", ATTRIBUTE(product, EPILOGUE)), attribute);
    return pointer;
}

static void check_bias(const struct cg_lt_product *product, enum bias bias)
{
    int64_t address = ATTRIBUTE(product, BIAS_POINTER);
    int bits = element_bits(product, ATTRIBUTE(product, BIAS_DATA_TYPE));

    if (!is_set(product, address, "BIAS_POINTER") || !bits)
        return;

    struct cg_operand operand = cg_operand_array(
        "bias", (uint64_t)address, bits, bias == BIAS_PER_ROW ? product->d.rows : product->d.cols);
    operand.footprint.batches = product->batches;
    operand.footprint.stride = ATTRIBUTE(product, BIAS_BATCH_STRIDE);
    cg_operands_check(product->call, &operand, 1);
}

static void check_aux(const struct cg_lt_product *product, enum aux aux)
{
    int64_t address = ATTRIBUTE(product, EPILOGUE_AUX_POINTER);
    int64_t step = ATTRIBUTE(product, EPILOGUE_AUX_LD);
    int bits =
        aux == AUX_MASK ? 1 : element_bits(product, ATTRIBUTE(product, EPILOGUE_AUX_DATA_TYPE));
    int multiple = aux == AUX_MASK ? 128 : 8;

    if (!is_set(product, address, "EPILOGUE_AUX_POINTER") || !bits)
        return;

    struct cg_operand operand = {
        .name = "the auxiliary matrix",
        .footprint = cg_footprint_rectangle((uint64_t)address, bits, product->d.rows,
                                            product->d.cols, CG_MAX(step, 0)),
        .rows = product->d.rows,
        .cols = product->d.cols,
        .step = step,
        .step_name = "EPILOGUE_AUX_LD",
        .stride_name = "batch stride",
    };
    operand.footprint.batches = product->batches;
    operand.footprint.stride = ATTRIBUTE(product, EPILOGUE_AUX_BATCH_STRIDE);
    if (!cg_operand_check_step(product->call, &operand, operand.rows, "the number of rows of D"))
        return;
    if (step % multiple)
        cg_flag(product->call, CG_RULE_LT_EPILOGUE,
                "EPILOGUE_AUX_LD is %" PRId64 ", but %s needs a multiple of %d; round it up", step,
                cg_enum_name("cublasLtEpilogue_t", ATTRIBUTE(product, EPILOGUE)), multiple);
    cg_operands_check(product->call, &operand, 1);
}

static void check_array(const struct cg_lt_product *product, const char *name, int64_t address,
                        int bits, cg_extent length)
{
    if (!address)
        return;

    struct cg_operand operand =
        cg_operand_array(name, (uint64_t)address, bits, (int64_t)CG_MIN(length, INT64_MAX));
    cg_operands_check(product->call, &operand, 1);
}

/* Block scales are counted without the padding of their tiles, and for one batch. */
static void check_scale(const struct cg_lt_product *product, const char *name, int64_t address,
                        int64_t mode, const struct cg_lt_layout *layout, int64_t outer)
{
    static const struct {
        int bits;     /* of a scale */
        int elements; /* that share it */
    } blocks[] = {
        [CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3] = {8, 16},
        [CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0] = {8, 32},
        [CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F] = {32, 128},
        [CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F] = {32, 128 * 128},
    };
    cg_extent elements = (cg_extent)layout->rows * layout->cols;

    if (!address || !elements || !cg_lt_is_narrow(layout->type))
        return;
    if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F)
        check_array(product, name, address, 32, 1);
    else if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F)
        check_array(product, name, address, 32, outer);
    else if ((uint64_t)mode < CG_COUNT(blocks) && blocks[mode].bits)
        check_array(product, name, address, blocks[mode].bits, elements / blocks[mode].elements);
}

void cg_lt_check_extras(const struct cg_lt_product *product)
{
    const struct cg_lt_layout *d = &product->d;
    const struct epilogue *epilogue = epilogues;

    /* The headers describe these buffers only for strided batches of columns. */
    if (d->attributes[CUBLASLT_MATRIX_LAYOUT_ORDER] == CUBLASLT_ORDER_ROW ||
        d->attributes[CUBLASLT_MATRIX_LAYOUT_BATCH_MODE] != CUBLASLT_BATCH_MODE_STRIDED)
        return;
    check_scale(product, "the scale of A", ATTRIBUTE(product, A_SCALE_POINTER),
                ATTRIBUTE(product, A_SCALE_MODE), &product->a, d->rows);
    check_scale(product, "the scale of B", ATTRIBUTE(product, B_SCALE_POINTER),
                ATTRIBUTE(product, B_SCALE_MODE), &product->b, d->cols);
    check_scale(product, "the scale of D", ATTRIBUTE(product, D_SCALE_POINTER),
                ATTRIBUTE(product, D_SCALE_MODE), d, 0);
    check_scale(product, "the output scale of D", ATTRIBUTE(product, D_OUT_SCALE_POINTER),
                ATTRIBUTE(product, D_OUT_SCALE_MODE), d, 0);
    check_array(product, "the maximum of D", ATTRIBUTE(product, AMAX_D_POINTER), 32, 1);

    while (epilogue->value != ATTRIBUTE(product, EPILOGUE))
        if (++epilogue == epilogues + CG_COUNT(epilogues))
            return;
    if (epilogue->bias)
        check_bias(product, epilogue->bias);
    if (epilogue->aux)
        check_aux(product, epilogue->aux);
}
