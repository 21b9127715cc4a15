/* What a Triton kernel's faulting line says of arguments that the numbers cannot tell apart. */
#ifndef CG_EXPLAIN_CAUSE_LINE_H
#define CG_EXPLAIN_CAUSE_LINE_H

#include "trace/json.h"

/*
 * Corrects the cause: the buffer that was only the nearest, and the scalar that has equals. It
 * opens the line's file, so the trace must be one to be trusted.
 */
void cg_cause_heed_line(cJSON *event);

#endif
