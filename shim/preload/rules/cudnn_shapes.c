#include "preload/rules/cudnn_shapes.h"

#include "preload/rules/cudnn_descriptors.h"
#include "preload/rules/findings.h"

#define ALL_DIMS UINT32_MAX
#define BATCH_DIM 1U
#define CHANNEL_DIM 2U

static const struct cg_tensor *find(const struct cg_operands *operands, enum cg_role role)
{
    for (int i = 0; i < operands->count; i++)
        if (operands->roles[i] == role)
            return &operands->tensors[i];
    return NULL;
}

static const struct cg_object *operation_of(const struct cg_record *call)
{
    return cg_record_object(call, cg_role_index(call->function, CG_ROLE_DNN_OPERATION));
}

/* `equal` and `equal_or_one` are sets of dimensions, as bits. */
static bool agrees(const struct cg_tensor *tensor, const struct cg_tensor *model, uint32_t equal,
                   uint32_t equal_or_one)
{
    if (tensor->rank != model->rank || tensor->is_vectorized || model->is_vectorized)
        return true;
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->dims[i] != model->dims[i] &&
            ((equal >> i & 1) || ((equal_or_one >> i & 1) && tensor->dims[i] != 1)))
            return false;
    return true;
}

static void compare(struct cg_record *call, const struct cg_tensor *tensor,
                    const struct cg_tensor *model, uint32_t equal, uint32_t equal_or_one,
                    const char *demand)
{
    if (tensor && model &&
        cg_breaks(CG_RULE_CUDNN_SHAPE_MISMATCH, !agrees(tensor, model, equal, equal_or_one)))
        cg_flag(call, CG_RULE_CUDNN_SHAPE_MISMATCH, "%s is %s, but %s is %s; %s", tensor->name,
                cg_dims(tensor->dims, tensor->rank).text, model->name,
                cg_dims(model->dims, model->rank).text, demand);
}

static bool is_per_activation(const struct cg_record *call)
{
    int index = cg_role_index(call->function, CG_ROLE_DNN_MODE);

    return index >= 0 && call->args[index] == CUDNN_BATCHNORM_PER_ACTIVATION;
}

static int64_t count_elements(const struct cg_tensor *tensor, int first_dim)
{
    int64_t count = 1;

    for (int i = first_dim; i < tensor->rank; i++)
        if (__builtin_mul_overflow(count, tensor->dims[i], &count))
            return INT64_MAX;
    return count;
}

/* The manual asks for one sample's dimensions, but cuDNN takes any that hold as many values. */
static void check_per_activation(struct cg_record *call, const struct cg_tensor *tensor,
                                 const struct cg_tensor *x)
{
    if (x && count_elements(tensor, 0) < count_elements(x, 1))
        compare(call, tensor, x, ALL_DIMS, 0,
                "per-activation mode needs a value for each element of a sample");
}

static void check_dims(struct cg_record *call, const struct cg_operands *operands)
{
    enum cg_check check = call->function->check;
    const struct cg_tensor *x = find(operands, CG_ROLE_DNN_X);
    const struct cg_tensor *y = find(operands, CG_ROLE_DNN_Y);

    if (check == CG_CHECK_DNN_POOLING)
        compare(call, y, x, BATCH_DIM | CHANNEL_DIM, 0, "pooling keeps the batch and the channels");
    else if (check != CG_CHECK_DNN_CONVOLUTION)
        x = y = x ? x : y;

    for (int i = 0; i < operands->count; i++) {
        const struct cg_tensor *tensor = &operands->tensors[i];
        enum cg_role role = operands->roles[i];

        if (role == CG_ROLE_DNN_X || role == CG_ROLE_DNN_Y)
            compare(call, tensor, role == CG_ROLE_DNN_X ? x : y, ALL_DIMS, 0,
                    "they need the same dimensions");
        else if (role == CG_ROLE_DNN_BROADCAST)
            compare(call, tensor, y, 0, ALL_DIMS, "each dimension must be the same, or 1");
        else if (role == CG_ROLE_DNN_PER_CHANNEL && is_per_activation(call))
            check_per_activation(call, tensor, x);
        else if (role == CG_ROLE_DNN_PER_CHANNEL)
            compare(call, tensor, y, CHANNEL_DIM, ALL_DIMS,
                    "it needs the same channels, and each other dimension the same or 1");
    }
}

static bool is_floating(cudnnDataType_t type)
{
    return type == CUDNN_DATA_FLOAT || type == CUDNN_DATA_DOUBLE || type == CUDNN_DATA_HALF ||
           type == CUDNN_DATA_BFLOAT16;
}

/* Integer convolutions mix types by design. */
static void check_types(struct cg_record *call, const struct cg_operands *operands)
{
    const struct cg_tensor *first = NULL;

    for (int i = 0; i < operands->count; i++) {
        const struct cg_tensor *tensor = &operands->tensors[i];
        enum cg_role role = operands->roles[i];

        if ((role != CG_ROLE_DNN_X && role != CG_ROLE_DNN_Y && role != CG_ROLE_DNN_W) ||
            !is_floating(tensor->type))
            continue;
        if (!first) {
            first = tensor;
        } else if (cg_breaks(CG_RULE_CUDNN_TYPE_MISMATCH, tensor->type != first->type)) {
            cg_flag(call, CG_RULE_CUDNN_TYPE_MISMATCH,
                    "%s is %s, but %s is %s. Convert one of them", tensor->name,
                    cg_enum_name("cudnnDataType_t", tensor->type), first->name,
                    cg_enum_name("cudnnDataType_t", first->type));
            return;
        }
    }
}

static void check_convolution(struct cg_record *call, const struct cg_operands *operands)
{
    struct cg_convolution convolution;

    convolution.x = find(operands, CG_ROLE_DNN_X);
    convolution.w = find(operands, CG_ROLE_DNN_W);
    convolution.y = find(operands, CG_ROLE_DNN_Y);
    if (convolution.x && convolution.w && convolution.y &&
        cg_classic_convolution(operation_of(call), &convolution))
        cg_cudnn_check_convolution(call, &convolution);
}

static void check_pooling(struct cg_record *call, const struct cg_operands *operands)
{
    const struct cg_tensor *x = find(operands, CG_ROLE_DNN_X);
    const struct cg_tensor *y = find(operands, CG_ROLE_DNN_Y);
    int64_t size[CG_TENSOR_MOST_DIMS], expected[CG_TENSOR_MOST_DIMS];
    struct cg_window window;
    bool fits = true;

    if (!x || !y || !cg_classic_pooling(operation_of(call), &window, size) ||
        x->rank != window.rank + 2 || y->rank != x->rank)
        return;
    for (int i = 0; i < window.rank; i++) {
        int64_t travel = x->dims[i + 2] + 2 * window.before[i] - size[i];

        if (travel < 0 || window.stride[i] < 1)
            return;
        expected[i] = travel / window.stride[i] + 1;
        fits &= y->dims[i + 2] == expected[i] ||
                (y->dims[i + 2] == expected[i] + 1 && travel % window.stride[i]);
    }
    if (cg_breaks(CG_RULE_POOLING_OUTPUT_SHAPE, !fits))
        cg_flag(call, CG_RULE_POOLING_OUTPUT_SHAPE,
                "%s is %s, but %s %s with window %s, stride %s and padding %s gives %s. Take the "
                "size from cudnnGetPoolingNdForwardOutputDim",
                y->name, cg_dims(y->dims + 2, window.rank).text, x->name,
                cg_dims(x->dims + 2, window.rank).text, cg_per_dim(size, window.rank).text,
                cg_per_dim(window.stride, window.rank).text,
                cg_per_dim(window.before, window.rank).text, cg_dims(expected, window.rank).text);
}

void cg_cudnn_check_shapes(struct cg_record *call, const struct cg_operands *operands)
{
    enum cg_check check = call->function->check;

    if (check == CG_CHECK_DNN_BUFFERS)
        return;
    check_dims(call, operands);
    if (check != CG_CHECK_DNN_CONVERTING)
        check_types(call, operands);
    if (check == CG_CHECK_DNN_CONVOLUTION)
        check_convolution(call, operands);
    if (check == CG_CHECK_DNN_POOLING)
        check_pooling(call, operands);
}

/* Only proof counts: strides may interleave without any two elements meeting. */
static bool surely_overlaps(const struct cg_tensor *tensor)
{
    for (int i = 0; i < tensor->rank; i++) {
        int64_t step = tensor->strides[i];

        for (int j = 0; step > 0 && j < tensor->rank; j++) {
            int64_t other = tensor->strides[j];

            /* One step along j lands where some steps along i do. */
            if (j != i && tensor->dims[j] > 1 && other >= step && other < step * tensor->dims[i] &&
                other % step == 0)
                return true;
        }
    }
    return false;
}

void cg_cudnn_check_overlap(struct cg_record *call, const struct cg_tensor *tensor)
{
    struct cg_text text = {0};

    if (tensor->is_vectorized || cg_keeps(CG_RULE_CUDNN_OUTPUT_OVERLAP, !surely_overlaps(tensor)))
        return;
    cg_text_tensor(&text, tensor);
    cg_flag(call, CG_RULE_CUDNN_OUTPUT_OVERLAP,
            "%s is written, but %s puts several elements at one address. Make each stride at least "
            "the next smaller one times its dimension",
            tensor->name, cg_text_string(&text));
    cg_text_free(&text);
}
