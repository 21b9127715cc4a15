/*
 * Leads from PyTorch's backward pass to the forward operation that each of its steps belongs to.
 * exports.c reports what the engine does. Thread-safe.
 */
#ifndef CG_FRAMEWORKS_PYTORCH_AUTOGRAD_H
#define CG_FRAMEWORKS_PYTORCH_AUTOGRAD_H

#include "preload/stack/backward.h"

/* The calling thread, which PyTorch numbers `thread`, is making a node. Hold no shim lock. */
void cg_autograd_node_made(uint64_t thread, uint64_t sequence);

/* The calling thread is starting the pass whose GraphTask is `task`. Hold no shim lock. */
void cg_autograd_pass_begins(const void *task);

/* From now on some passes may start unseen, so no task's address can be trusted. */
void cg_autograd_forget_callers(void);

/* These bracket the running of a node. */
void cg_autograd_enter(struct cg_backward_scope *scope, const void *task, const void *node);
void cg_autograd_leave(void);

#endif
