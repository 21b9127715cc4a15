/* The values that fail the assertion of one of PyTorch's own kernels. */
#ifndef CG_EXPLAIN_CAUSE_TORCH_CHECKS_H
#define CG_EXPLAIN_CAUSE_TORCH_CHECKS_H

#include "explain/memory/bad_value.h"

/* `assertion` is NULL if its text was not heard. */
bool cg_torch_find(struct cg_bad_value *found, const cJSON *assertion, const cJSON *call,
                   struct cg_process *process);

#endif
