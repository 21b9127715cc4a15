/* Rules for kernel launches. */
#ifndef CG_RULES_LAUNCH_H
#define CG_RULES_LAUNCH_H

#include "base/text.h"
#include "preload/state/graph.h"

/* launch_failure.c: for any call that failed; it knows which are launches, or steps of one. */
void cg_launch_explain_failure(struct cg_record *call);

/* Appends "kernel " and the name, which may be NULL, demangled and cut. */
void cg_launch_describe_kernel(struct cg_text *text, const char *name);

/* launch_arguments.c: for a launch that the driver accepted. */
void cg_launch_check(struct cg_record *call);

/* For a suspect of the fault `code`, when the driver can no longer be asked. */
void cg_launch_explain_fault(struct cg_record *call, const struct cg_node *node, int code);

#endif
