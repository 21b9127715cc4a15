/* PyTorch's kernels that assert something of their data, and where their parameters are. */
#ifndef CG_EXPLAIN_CAUSE_TORCH_KERNELS_H
#define CG_EXPLAIN_CAUSE_TORCH_KERNELS_H

#include "explain/memory/bad_value.h"

/* How the checked tensor is passed. */
enum cg_passing {
    CG_UNREAD,      /* in a way that is not known */
    CG_POINTER,     /* `operand` is a pointer, and `count` holds its length, or is CG_NONE for 1 */
    CG_ROWS,        /* likewise, but `count` rows; the next parameter holds their length */
    CG_MAPS,        /* likewise, one map of `count` for as many blocks as the next parameter says */
    CG_TENSOR_INFO, /* `operand` is a TensorInfo */
    CG_ACCESSOR,    /* `operand` and `bound` are PackedTensorAccessors */
    CG_ITERATOR,    /* in a closure, after an OffsetCalculator: see below */
    CG_ELEMENTWISE, /* as an input of a TensorIterator's loop */
    CG_FLAG,        /* it is not: the kernel gets only the outcome of a test */
    CG_SUMS,        /* `operand` points to its `count` running sums */
    CG_LAST_SUM,    /* `operand` points to the sum of all but its last flag, and the next to that */
};

#define CG_NONE (-1)

struct cg_torch_kernel {
    const char *name;     /* a part of it */
    const char *asserted; /* a part of the assertion's text */
    enum cg_subject subject;
    enum cg_passing passing;
    /*
     * A letter for each parameter: p for a pointer, n for an int or a long, b for a bool and - for
     * anything. The positions below hold only for a kernel of that shape.
     */
    const char *shape;
    /*
     * For CG_ITERATOR the first and the last count words after the calculator, and `count` is the
     * number of the iterator's operands, of which the checked one is `column`.
     */
    int operand, count, bound;
    int ignored; /* the position of ignore_index, or 0 */
    int column;
    bool wraps;
    bool bounds_area; /* the bound is a height, times the width in the next parameter */
    const char *hint; /* where that of its subject would not fit */
};

/* NULL for any other kernel. */
const struct cg_torch_kernel *cg_torch_kernel_of(const cJSON *kernel);

/* Another check that the same kernel makes, or NULL. */
const struct cg_torch_kernel *cg_torch_next_check(const struct cg_torch_kernel *known);

/* NULL unless the kernel has the known shape. */
const cJSON *cg_torch_param(const cJSON *kernel, const struct cg_torch_kernel *known, int position);

#endif
