/* Likely causes of a fault, inferred from what the trace says of the blamed calls. */
#ifndef CG_EXPLAIN_HINTS_HINTS_H
#define CG_EXPLAIN_HINTS_HINTS_H

#include "trace/json.h"

/* Sets `hints` in `culprit`, if there are any for this error. */
void cg_hints_add(cJSON *culprit, const cJSON *error);

#endif
