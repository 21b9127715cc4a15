/* What an execution plan demands of a variant pack, worked out once from the graph behind it. */
#ifndef CG_RULES_CUDNN_PLAN_H
#define CG_RULES_CUDNN_PLAN_H

#include "preload/rules/cudnn_tensor.h"

/* A tensor that lies in device memory: neither virtual nor passed by value. */
struct cg_plan_tensor {
    cg_extent bytes; /* that it surely covers */
    int64_t uid;
    uint64_t alignment; /* as promised: a power of two */
    bool is_operand;    /* a main one, which every engine reads or writes in wide accesses */
    struct cg_tensor tensor;
    char name[80];
};

struct cg_plan {
    _Atomic uint64_t workspace_bytes; /* 0 until the program has asked */
    size_t count;                     /* 0 if the graph is unknown */
    struct cg_plan_tensor tensors[];
};

/* It lasts as long as `descriptor`. NULL if that is no known plan. Thread-safe. */
struct cg_plan *cg_cudnn_plan(const struct cg_object *descriptor);

#endif
