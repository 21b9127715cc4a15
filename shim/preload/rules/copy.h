/* Rules for copies, sets and frees. Each function ignores the calls that are not its own. */
#ifndef CG_RULES_COPY_H
#define CG_RULES_COPY_H

#include "preload/state/record.h"

void cg_copy_check(struct cg_record *call);

/* For what only a refusal proves: a second free, or host memory given as the device's. */
void cg_copy_explain_failure(struct cg_record *call);

#endif
