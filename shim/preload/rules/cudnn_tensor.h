/* A tensor or filter, as either of cuDNN's APIs describes it. */
#ifndef CG_RULES_CUDNN_TENSOR_H
#define CG_RULES_CUDNN_TENSOR_H

#include "api/generated/cudnn.h"
#include "preload/rules/buffers.h"

#define CG_TENSOR_MOST_DIMS 8

struct cg_tensor {
    const char *name;
    int rank; /* 0 if the tensor is unknown */
    cudnnDataType_t type;
    bool is_vectorized; /* dimensions and strides may count vectors rather than elements */
    int64_t dims[CG_TENSOR_MOST_DIMS]; /* all positive */
    int64_t strides[CG_TENSOR_MOST_DIMS];
};

/* The bytes from the first element to the end of the last, or a lower bound. At least 1. */
cg_extent cg_tensor_bytes(const struct cg_tensor *tensor);

/* Checks the first `bytes` at the address against its allocation. */
void cg_tensor_check_buffer(struct cg_record *call, const struct cg_tensor *tensor,
                            uint64_t address, cg_extent bytes);

/* Flags an address that is no multiple of the element size, and then returns false. */
bool cg_tensor_check_element_alignment(struct cg_record *call, const struct cg_tensor *tensor,
                                       uint64_t address);

/* Dimensions as a message shows them. Passed by value, so that a format can take several. */
struct cg_dims {
    char text[CG_TENSOR_MOST_DIMS * sizeof "-9223372036854775808"];
};

/* "8x3x224x224". */
struct cg_dims cg_dims(const int64_t *dims, int count);

/* Appends "8x3x4x4 CUDNN_DATA_HALF with strides 48, 16, 4, 1". */
void cg_text_tensor(struct cg_text *text, const struct cg_tensor *tensor);

#endif
