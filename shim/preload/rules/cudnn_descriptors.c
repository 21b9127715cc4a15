#include "preload/rules/cudnn_descriptors.h"

#include "preload/state/objects.h"

static const struct cg_record *definition(const struct cg_object *object)
{
    return object && !object->is_partial ? cg_object_setting(object, CG_KEY_DEFINITION) : NULL;
}

bool cg_classic_is_unset(const struct cg_object *object)
{
    return object && !object->is_partial && !object->is_destroyed && !definition(object);
}

/*
 * An Nd setter takes an array. A 2d or 4d one takes `scalars` arguments in a row, of which the
 * first has the role. Returns the count, or 0 if the values are unknown.
 */
static int read_list(const struct cg_record *setter, enum cg_role role, int scalars,
                     int64_t *values)
{
    int index = cg_role_index(setter->function, role);

    if (index < 0)
        return 0;
    if (setter->function->params[index].capture == CG_CAPTURE_NONE) {
        /* The program may have passed a descriptor of another kind. */
        if (index + scalars > setter->function->param_count)
            return 0;
        for (int i = 0; i < scalars; i++)
            values[i] = (int)setter->args[index + i];
        return scalars;
    }

    const struct cg_capture *list = cg_record_capture(setter, index);
    if (!list || list->count > CG_TENSOR_MOST_DIMS)
        return 0;
    for (uint32_t i = 0; i < list->count; i++)
        values[i] = ((const int *)list->data)[i];
    return (int)list->count;
}

/* False if there are more elements than a stride can count. */
static bool pack(struct cg_tensor *tensor, bool is_channels_last)
{
    int64_t step = is_channels_last ? tensor->dims[1] : 1;

    for (int i = tensor->rank - 1; i >= 0; i--) {
        bool is_moved = is_channels_last && i == 1;

        tensor->strides[i] = is_moved ? 1 : step;
        if (!is_moved && __builtin_mul_overflow(step, tensor->dims[i], &step))
            return false;
    }
    return true;
}

static bool read_tensor(const struct cg_record *setter, struct cg_tensor *tensor)
{
    cudnnTensorFormat_t format = (cudnnTensorFormat_t)cg_record_arg(setter, CG_ROLE_DNN_FORMAT);

    tensor->rank = read_list(setter, CG_ROLE_DNN_DIMS, 4, tensor->dims);
    tensor->type = (cudnnDataType_t)cg_record_arg(setter, CG_ROLE_DNN_TYPE);
    tensor->is_vectorized = (format != CUDNN_TENSOR_NCHW && format != CUDNN_TENSOR_NHWC) ||
                            tensor->type == CUDNN_DATA_INT8x4 ||
                            tensor->type == CUDNN_DATA_UINT8x4 ||
                            tensor->type == CUDNN_DATA_INT8x32;
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->dims[i] < 1)
            return false;
    if (tensor->rank < 2)
        return false;
    if (cg_role_index(setter->function, CG_ROLE_DNN_STRIDES) < 0)
        return pack(tensor, format == CUDNN_TENSOR_NHWC);
    return read_list(setter, CG_ROLE_DNN_STRIDES, 4, tensor->strides) == tensor->rank;
}

/* As cudnnDeriveBNTensorDescriptor does. */
static bool derive_statistics(const struct cg_record *setter, int source, struct cg_tensor *tensor)
{
    bool is_spatial = cg_record_arg(setter, CG_ROLE_DNN_MODE) != CUDNN_BATCHNORM_PER_ACTIVATION;

    if (!cg_classic_tensor(cg_record_object(setter, source), tensor))
        return false;
    tensor->dims[0] = 1;
    for (int i = 2; is_spatial && i < tensor->rank; i++)
        tensor->dims[i] = 1;
    if (tensor->type == CUDNN_DATA_HALF || tensor->type == CUDNN_DATA_BFLOAT16)
        tensor->type = CUDNN_DATA_FLOAT;
    return pack(tensor, false);
}

bool cg_classic_tensor(const struct cg_object *object, struct cg_tensor *tensor)
{
    const struct cg_record *setter = definition(object);
    int source = setter ? cg_role_index(setter->function, CG_ROLE_DNN_X) : -1;

    if (setter &&
        (source < 0 ? read_tensor(setter, tensor) : derive_statistics(setter, source, tensor)))
        return true;
    tensor->rank = 0;
    return false;
}

static bool read_window(const struct cg_record *setter, struct cg_window *window)
{
    window->rank = setter ? read_list(setter, CG_ROLE_DNN_PADDING, 2, window->before) : 0;
    for (int i = 0; i < window->rank; i++)
        window->after[i] = window->before[i];
    return window->rank &&
           read_list(setter, CG_ROLE_DNN_STRIDES, 2, window->stride) == window->rank;
}

bool cg_classic_convolution(const struct cg_object *object, struct cg_convolution *convolution)
{
    const struct cg_record *setter = definition(object);
    struct cg_window *window = &convolution->window;

    if (!read_window(setter, window) ||
        read_list(setter, CG_ROLE_DNN_DILATION, 2, window->dilation) != window->rank)
        return false;
    convolution->is_graph = false;
    convolution->groups = 1;
    for (uint16_t i = 0; i < object->count; i++) {
        const struct cg_record *other = object->settings[i].record;
        int index = cg_role_index(other->function, CG_ROLE_DNN_GROUPS);

        if (index >= 0)
            convolution->groups = (int)other->args[index];
    }
    return convolution->groups > 0;
}

bool cg_classic_pooling(const struct cg_object *object, struct cg_window *window, int64_t *size)
{
    const struct cg_record *setter = definition(object);

    return read_window(setter, window) &&
           read_list(setter, CG_ROLE_DNN_DIMS, 2, size) == window->rank;
}

int cg_classic_mode(const struct cg_object *object)
{
    const struct cg_record *setter = definition(object);
    int index = setter ? cg_role_index(setter->function, CG_ROLE_DNN_MODE) : -1;

    return index < 0 ? -1 : (int)setter->args[index];
}
