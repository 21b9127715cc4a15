/* Rules for kernel launches. */
#ifndef CG_RULES_LAUNCH_H
#define CG_RULES_LAUNCH_H

#include "base/text.h"
#include "preload/state/graph.h"

/* launch_failure.c: for any call that failed; it knows which are launches, or steps of one. */
void cg_launch_explain_failure(struct cg_record *call);

/* Visits the names of a native stack's functions, which only the helper can tell. */
typedef void (*cg_stack_namer)(cg_stack_id stack,
                               void (*visit)(const char *function, void *context), void *context);
void cg_launch_set_namer(cg_stack_namer namer);

/* Appends "kernel " and the name, which may be NULL. The helper demangles what follows that word.
 */
void cg_launch_describe_kernel(struct cg_text *text, const char *name);

/* launch_arguments.c: for a launch that the driver accepted. */
void cg_launch_check(struct cg_record *call);

/* For a suspect of the fault `code`, when the driver can no longer be asked. */
void cg_launch_explain_fault(struct cg_record *call, const struct cg_node *node, int code);

#endif
