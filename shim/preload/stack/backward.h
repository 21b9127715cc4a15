/* The step of a backward pass that a thread is running, as its framework reports it. */
#ifndef CG_STACK_BACKWARD_H
#define CG_STACK_BACKWARD_H

#include "preload/host/process.h"
#include "preload/stack/stack.h"

/* One step of a backward pass. The stacks are Python's, and 0 where they are unknown. */
struct cg_backward {
    const void *node_class; /* the node's vtable */
    cg_stack_id forward;    /* of the operation that made the node */
    cg_stack_id caller;     /* of backward() or grad(); the outermost, if passes are nested */
};

/* Lives on the stack of the thread that runs the step. */
struct cg_backward_scope {
    struct cg_backward step;
    cg_stack_id nearest_caller;
    uint32_t labels; /* of the pass; see labels.h */
    struct cg_backward_scope *outer;
};

extern CG_THREAD_STATE struct cg_backward_scope *cg_backward_scope;

/* The step that the calling thread is running, or NULL. */
static inline const struct cg_backward *cg_backward_now(void)
{
    return cg_backward_scope ? &cg_backward_scope->step : NULL;
}

/* The Python stack of the forward operation whose backward the calling thread is running, or 0. */
static inline cg_stack_id cg_forward_stack(void)
{
    return cg_backward_scope ? cg_backward_scope->step.forward : 0;
}

#endif
