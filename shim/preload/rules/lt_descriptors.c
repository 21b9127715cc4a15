#include "preload/rules/lt_descriptors.h"

#include <string.h>

#include "preload/state/objects.h"

#define TILE_COLUMNS 32

static bool read_value(const struct cg_record *setter, int64_t *value)
{
    const struct cg_capture *capture =
        cg_record_capture(setter, cg_role_index(setter->function, CG_ROLE_VALUE));
    int32_t narrow;

    if (!capture || capture->is_cut || capture->count != 1)
        return false;
    if (capture->type->size == sizeof *value) {
        memcpy(value, capture->data, sizeof *value);
    } else if (capture->type->size == sizeof narrow) {
        memcpy(&narrow, capture->data, sizeof narrow);
        *value = narrow;
    } else {
        *value = capture->data[0];
    }
    return true;
}

/*
 * Overwrites the defaults in `attributes` with what was set. `created` lists those that the Create
 * function takes, after its result.
 */
static bool read_attributes(const struct cg_object *object, const int *created, int created_count,
                            int64_t *attributes, size_t count)
{
    const struct cg_record *creation = cg_object_setting(object, CG_KEY_CREATION);

    /*
     * A descriptor that an Init function made lives in the program's memory, where another one may
     * have been copied over it unseen.
     */
    if (!creation || object->is_partial || object->is_destroyed ||
        creation->function->param_count != created_count + 1 ||
        cg_is_subject(creation->function, 0))
        return false;
    for (int i = 0; i < created_count; i++)
        attributes[created[i]] = (int64_t)creation->args[i + 1];
    for (uint16_t i = 0; i < object->count; i++) {
        const struct cg_setting *setting = &object->settings[i];

        /* An attribute that is newer than our headers may change the meaning of the others. */
        if (setting->key != CG_KEY_CREATION &&
            (setting->key >= count || !read_value(setting->record, &attributes[setting->key])))
            return false;
    }
    return true;
}

bool cg_lt_read_layout(const struct cg_record *call, int index, struct cg_lt_layout *layout)
{
    static const int created[] = {CUBLASLT_MATRIX_LAYOUT_TYPE, CUBLASLT_MATRIX_LAYOUT_ROWS,
                                  CUBLASLT_MATRIX_LAYOUT_COLS, CUBLASLT_MATRIX_LAYOUT_LD};
    int64_t *attributes = layout->attributes;

    *layout = (struct cg_lt_layout){0};
    attributes[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT] = 1;
    if (!read_attributes(cg_record_object(call, index), created, CG_COUNT(created), attributes,
                         CG_COUNT(layout->attributes)))
        return false;
    layout->type = attributes[CUBLASLT_MATRIX_LAYOUT_TYPE];
    layout->rows = attributes[CUBLASLT_MATRIX_LAYOUT_ROWS];
    layout->cols = attributes[CUBLASLT_MATRIX_LAYOUT_COLS];
    return layout->rows >= 0 && layout->cols >= 0 &&
           (uint64_t)attributes[CUBLASLT_MATRIX_LAYOUT_ORDER] <= CUBLASLT_ORDER_COL32_2R_4R4 &&
           (uint64_t)attributes[CUBLASLT_MATRIX_LAYOUT_BATCH_MODE] <=
               CUBLASLT_BATCH_MODE_POINTER_ARRAY;
}

bool cg_lt_read_matmul(const struct cg_record *call, int index, struct cg_lt_operation *matmul)
{
    static const int created[] = {CUBLASLT_MATMUL_DESC_COMPUTE_TYPE,
                                  CUBLASLT_MATMUL_DESC_SCALE_TYPE};
    int64_t *attributes = matmul->attributes;

    *matmul = (struct cg_lt_operation){0};
    attributes[CUBLASLT_MATMUL_DESC_FILL_MODE] = CUBLAS_FILL_MODE_FULL;
    attributes[CUBLASLT_MATMUL_DESC_EPILOGUE] = CUBLASLT_EPILOGUE_DEFAULT;
    attributes[CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE] = -1;
    attributes[CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE] = -1;
    return read_attributes(cg_record_object(call, index), created, CG_COUNT(created), attributes,
                           CG_COUNT(matmul->attributes)) &&
           (uint64_t)attributes[CUBLASLT_MATMUL_DESC_TRANSA] <= CUBLAS_OP_C &&
           (uint64_t)attributes[CUBLASLT_MATMUL_DESC_TRANSB] <= CUBLAS_OP_C &&
           attributes[CUBLASLT_MATMUL_DESC_TRANSC] == CUBLAS_OP_N &&
           (uint64_t)attributes[CUBLASLT_MATMUL_DESC_POINTER_MODE] <=
               CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
}

bool cg_lt_read_transform(const struct cg_record *call, int index,
                          struct cg_lt_operation *transform)
{
    static const int created[] = {CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE};
    int64_t *attributes = transform->attributes;

    *transform = (struct cg_lt_operation){0};
    return read_attributes(cg_record_object(call, index), created, CG_COUNT(created), attributes,
                           CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB + 1) &&
           (uint64_t)attributes[CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA] <= CUBLAS_OP_C &&
           (uint64_t)attributes[CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB] <= CUBLAS_OP_C &&
           (uint64_t)attributes[CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE] <=
               CUBLASLT_POINTER_MODE_DEVICE;
}

/* Returns the least leading dimension. The footprint's columns become groups of 32. */
static cg_extent lay_out_tiles(struct cg_operand *operand, int64_t order)
{
    int tile_rows = order == CUBLASLT_ORDER_COL32         ? 1
                    : order == CUBLASLT_ORDER_COL4_4R2_8C ? 8
                                                          : 32;
    int64_t last_columns = (operand->cols - 1) % TILE_COLUMNS + 1;
    cg_extent full_tiles = (operand->rows - 1) / tile_rows;
    /* However the last tile is shuffled, it is at least as long as its elements are many. */
    cg_extent length = full_tiles * tile_rows * TILE_COLUMNS +
                       (operand->rows - full_tiles * tile_rows) * last_columns;

    operand->footprint.rows = (int64_t)CG_MIN(length, INT64_MAX);
    operand->footprint.cols = (operand->cols - 1) / TILE_COLUMNS + 1;
    operand->flags |= CG_OPERAND_INEXACT;
    return (full_tiles + 1) * tile_rows * TILE_COLUMNS;
}

static bool lay_out(struct cg_record *call, struct cg_operand *operand, int64_t order)
{
    cg_extent least = operand->rows;
    const char *reason = "its number of rows";

    if (order == CUBLASLT_ORDER_ROW) {
        operand->footprint.cols = operand->rows;
        least = operand->footprint.rows = operand->cols;
        reason = "its number of columns, since it is in row order";
    } else if (order != CUBLASLT_ORDER_COL) {
        least = lay_out_tiles(operand, order);
        reason = "the size of 32 columns in its tiled order";
    }
    /* A leading dimension of 0 broadcasts one column of an input. */
    return (!operand->step && !(operand->flags & CG_OPERAND_WRITTEN)) ||
           cg_operand_check_step(call, operand, least, reason);
}

bool cg_lt_operand(struct cg_record *call, int index, const struct cg_lt_layout *layout,
                   int64_t batches, unsigned flags, struct cg_operand *operand)
{
    const int64_t *attributes = layout->attributes;
    int64_t step = attributes[CUBLASLT_MATRIX_LAYOUT_LD];
    int bits = cg_blas_type_bits(layout->type);

    /* The functions disagree on the unit of a planar matrix's strides. */
    if (!bits || !layout->rows || !layout->cols || attributes[CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET])
        return false;
    *operand = (struct cg_operand){
        .name = call->function->params[index].name,
        .flags = flags,
        .footprint = cg_footprint_rectangle(call->args[index], bits, layout->rows, layout->cols,
                                            CG_MAX(step, 0)),
        .rows = layout->rows,
        .cols = layout->cols,
        .step = step,
        .step_name = "ld",
        .stride_name = "batch stride",
    };
    operand->footprint.batches = CG_MIN(batches, attributes[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT]);
    operand->footprint.stride = attributes[CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET];
    if (!lay_out(call, operand, attributes[CUBLASLT_MATRIX_LAYOUT_ORDER]))
        return false;
    if (attributes[CUBLASLT_MATRIX_LAYOUT_BATCH_MODE] == CUBLASLT_BATCH_MODE_POINTER_ARRAY)
        cg_operand_make_pointers(operand);
    return true;
}
