/*
 * Leads from PyTorch's backward pass to the forward operation that each of its steps belongs to.
 * preload/entry/autograd.c reports what the engine does. Thread-safe.
 */
#ifndef CG_STACK_AUTOGRAD_H
#define CG_STACK_AUTOGRAD_H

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

/* The calling thread, which PyTorch numbers `thread`, is making a node. Hold no shim lock. */
void cg_autograd_node_made(uint64_t thread, uint64_t sequence);

/* The calling thread is starting the pass whose GraphTask is `task`. Hold no shim lock. */
void cg_autograd_pass_begins(const void *task);

/* From now on some passes may start unseen, so no task's address can be trusted. */
void cg_autograd_forget_callers(void);

/* These bracket the running of a node. */
void cg_autograd_enter(struct cg_backward_scope *scope, const void *task, const void *node);
void cg_autograd_leave(void);

/* Such as "MmBackward0". The caller frees it; NULL if it is unknown. May enter the loader. */
char *cg_autograd_node_name(const void *node_class);

/* Why forward lines or callers are missing in this process, as a sentence; NULL if they are not. */
const char *cg_autograd_problem(void);

#endif
