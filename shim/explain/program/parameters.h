/* Gives a kernel's parameters the names and types that they have in its source. */
#ifndef CG_EXPLAIN_PROGRAM_PARAMETERS_H
#define CG_EXPLAIN_PROGRAM_PARAMETERS_H

#include "explain/memory/process.h"

/* What the process's Python knows of these calls' kernels. The caller deletes it. */
cJSON *cg_parameters_ask(const cJSON *calls, struct cg_process *process);

/* Does nothing unless the call is in full, and just one set of parameters fits it. */
void cg_parameters_name(cJSON *call, const cJSON *known);

/* The same, with the fields of structs, from its module, which must be the one that is running. */
void cg_parameters_read_source(cJSON *call);

/* Names one of the call's `params`, and the buffer that it points to. */
void cg_parameter_set_name(cJSON *call, cJSON *param, const char *name);

#endif
