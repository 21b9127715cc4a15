/* The shapes that a convolution demands, in both of cuDNN's APIs. */
#ifndef CG_RULES_CUDNN_CONVOLUTION_H
#define CG_RULES_CUDNN_CONVOLUTION_H

#include "preload/rules/cudnn_tensor.h"

/* How a filter or a pooling window moves over the spatial dimensions. */
struct cg_window {
    int rank;
    int64_t before[CG_TENSOR_MOST_DIMS]; /* padding */
    int64_t after[CG_TENSOR_MOST_DIMS];
    int64_t stride[CG_TENSOR_MOST_DIMS];
    int64_t dilation[CG_TENSOR_MOST_DIMS];
};

/* `x` and `y` are the forward pass's input and output, or their gradients. All must be known. */
struct cg_convolution {
    const struct cg_tensor *x;
    const struct cg_tensor *w;
    const struct cg_tensor *y;
    struct cg_window window;
    bool is_graph;  /* the graph API infers the groups, and allows unequal padding */
    int64_t groups; /* of the classic API */
};

/* Flags the first thing that is wrong with it. */
void cg_cudnn_check_convolution(struct cg_record *call, const struct cg_convolution *convolution);

/* "3" if all the values are 3, or else "3x1". */
struct cg_dims cg_per_dim(const int64_t *values, int count);

#endif
