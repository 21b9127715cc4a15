/* The fake cuDNN: descriptors, and convolutions that touch only the end of their output. */
#include "api/generated/cudnn.h"
#include "compute.h"

#define MAX_RANK 8

struct cudnnContext {
    cudaStream_t stream;
};

/* Stands behind all three kinds. Only tensors need their size; it is 0 until they are set. */
struct descriptor {
    size_t bytes;
};

static const char forward_kernel[] = "cudnn_fprop_fake_store";
static const char backward_data_kernel[] = "cudnn_dgrad_fake_store";

__attribute__((constructor)) static void register_kernels(void)
{
    compute_register(forward_kernel);
    compute_register(backward_data_kernel);
}

static cudnnStatus_t accept_if(bool valid)
{
    return valid ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

size_t cudnnGetVersion(void)
{
    return 91900;
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle)
{
    if (!compute_context_works())
        return CUDNN_STATUS_NOT_INITIALIZED;
    return accept_if(handle && (*handle = calloc(1, sizeof(**handle))));
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle)
{
    free(handle);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream)
{
    if (handle)
        handle->stream = stream;
    return accept_if(handle);
}

#define CREATE_AND_DESTROY(Kind)                                                                   \
    cudnnStatus_t cudnnCreate##Kind##Descriptor(cudnn##Kind##Descriptor_t *descriptor)             \
    {                                                                                              \
        void *created = descriptor ? calloc(1, sizeof(struct descriptor)) : NULL;                  \
        if (created)                                                                               \
            *descriptor = created;                                                                 \
        return accept_if(created);                                                                 \
    }                                                                                              \
    cudnnStatus_t cudnnDestroy##Kind##Descriptor(cudnn##Kind##Descriptor_t descriptor)             \
    {                                                                                              \
        free(descriptor);                                                                          \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }

CREATE_AND_DESTROY(Tensor)
CREATE_AND_DESTROY(Filter)
CREATE_AND_DESTROY(Convolution)

static bool all_at_least(int minimum, const int *values, int count)
{
    if (!values || count < 1 || count > MAX_RANK)
        return false;
    for (int i = 0; i < count; i++) {
        if (values[i] < minimum)
            return false;
    }
    return true;
}

/* No strides means packed. */
static cudnnStatus_t set_shape(void *descriptor, cudnnDataType_t type, int rank, const int *sizes,
                               const int *strides)
{
    if (!descriptor || !all_at_least(1, sizes, rank))
        return CUDNN_STATUS_BAD_PARAM;
    size_t elements = 1;
    for (int i = 0; i < rank; i++)
        elements = strides ? elements + (size_t)(sizes[i] - 1) * strides[i] : elements * sizes[i];
    bool is_16_bit = type == CUDNN_DATA_HALF || type == CUDNN_DATA_BFLOAT16;
    size_t element_bytes = type == CUDNN_DATA_DOUBLE ? 8 : is_16_bit ? 2 : 4;
    ((struct descriptor *)descriptor)->bytes = elements * element_bytes;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensor,
                                         cudnnTensorFormat_t format UNUSED, cudnnDataType_t type,
                                         int n, int c, int h, int w)
{
    return set_shape(tensor, type, 4, (int[]){n, c, h, w}, NULL);
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type,
                                         int rank, const int *sizes, const int *strides)
{
    if (!all_at_least(1, strides, rank))
        return CUDNN_STATUS_BAD_PARAM;
    return set_shape(tensor, type, rank, sizes, strides);
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format UNUSED, int k, int c, int h,
                                         int w)
{
    return set_shape(filter, type, 4, (int[]){k, c, h, w}, NULL);
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format UNUSED, int rank,
                                         const int *sizes)
{
    return set_shape(filter, type, rank, sizes, NULL);
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convolution, int pad_h,
                                              int pad_w, int stride_h, int stride_w, int dilation_h,
                                              int dilation_w, cudnnConvolutionMode_t mode UNUSED,
                                              cudnnDataType_t type UNUSED)
{
    return accept_if(convolution && pad_h >= 0 && pad_w >= 0 &&
                     all_at_least(1, (int[]){stride_h, stride_w, dilation_h, dilation_w}, 4));
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convolution, int rank,
                                              const int *pads, const int *strides,
                                              const int *dilations,
                                              cudnnConvolutionMode_t mode UNUSED,
                                              cudnnDataType_t type UNUSED)
{
    return accept_if(convolution && all_at_least(0, pads, rank) && all_at_least(1, strides, rank) &&
                     all_at_least(1, dilations, rank));
}

static cudnnStatus_t convolve(const char *kernel, cudnnHandle_t handle, bool inputs_given,
                              cudnnTensorDescriptor_t output_descriptor, void *output)
{
    const struct descriptor *shape = (const struct descriptor *)output_descriptor;
    if (!handle || !inputs_given || !shape || !shape->bytes || !output)
        return CUDNN_STATUS_BAD_PARAM;
    return compute_launch(kernel, output, shape->bytes, handle->stream)
               ? CUDNN_STATUS_SUCCESS
               : CUDNN_STATUS_EXECUTION_FAILED;
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t handle UNUSED, cudnnTensorDescriptor_t x_shape UNUSED,
    cudnnFilterDescriptor_t w_shape UNUSED, cudnnConvolutionDescriptor_t convolution UNUSED,
    cudnnTensorDescriptor_t y_shape UNUSED, cudnnConvolutionFwdAlgo_t algorithm, size_t *bytes)
{
    *bytes = (size_t)algorithm * 1000;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(
    cudnnHandle_t handle UNUSED, cudnnTensorDescriptor_t x_shape UNUSED,
    cudnnFilterDescriptor_t w_shape UNUSED, cudnnConvolutionDescriptor_t convolution UNUSED,
    cudnnTensorDescriptor_t y_shape UNUSED, int requested UNUSED, int *found,
    cudnnConvolutionFwdAlgoPerf_t *results UNUSED)
{
    *found = 0;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void *alpha,
                                      cudnnTensorDescriptor_t x_shape, const void *x,
                                      cudnnFilterDescriptor_t w_shape, const void *w,
                                      cudnnConvolutionDescriptor_t convolution,
                                      cudnnConvolutionFwdAlgo_t algorithm, void *workspace,
                                      size_t workspace_bytes, const void *beta,
                                      cudnnTensorDescriptor_t y_shape, void *y)
{
    /* Algorithm 1 gets by with less than it asks for, as some real ones do. */
    bool has_room = algorithm < 2 || (workspace && workspace_bytes >= (size_t)algorithm * 1000);
    bool inputs_given = alpha && x_shape && x && w_shape && w && convolution && beta && has_room;
    return convolve(forward_kernel, handle, inputs_given, y_shape, y);
}

cudnnStatus_t cudnnConvolutionBackwardData(
    cudnnHandle_t handle, const void *alpha, cudnnFilterDescriptor_t w_shape, const void *w,
    cudnnTensorDescriptor_t dy_shape, const void *dy, cudnnConvolutionDescriptor_t convolution,
    cudnnConvolutionBwdDataAlgo_t algorithm UNUSED, void *workspace UNUSED,
    size_t workspace_bytes UNUSED, const void *beta, cudnnTensorDescriptor_t dx_shape, void *dx)
{
    bool inputs_given = alpha && w_shape && w && dy_shape && dy && convolution && beta;
    return convolve(backward_data_kernel, handle, inputs_given, dx_shape, dx);
}
