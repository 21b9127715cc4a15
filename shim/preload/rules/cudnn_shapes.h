/* How the tensors of a classic cuDNN call must agree with each other. */
#ifndef CG_RULES_CUDNN_SHAPES_H
#define CG_RULES_CUDNN_SHAPES_H

#include "preload/rules/cudnn_tensor.h"

#define CG_MOST_OPERANDS 6

/* The call's known tensors, in the order of its arguments. */
struct cg_operands {
    int count;
    enum cg_role roles[CG_MOST_OPERANDS];
    struct cg_tensor tensors[CG_MOST_OPERANDS];
};

void cg_cudnn_check_shapes(struct cg_record *call, const struct cg_operands *operands);

/* For a tensor that the call writes. */
void cg_cudnn_check_overlap(struct cg_record *call, const struct cg_tensor *tensor);

#endif
