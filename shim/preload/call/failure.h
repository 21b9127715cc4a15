/* What a failed call means: a fault, an echo of one, or an ordinary error. */
#ifndef CG_CALL_FAILURE_H
#define CG_CALL_FAILURE_H

#include "preload/call/frame.h"

/* For a call that has its record, and is about to return a status other than success. */
void cg_failure_handle(struct cg_call *call, int status);

/* For a sticky code that the shim met itself during `record`'s call. */
void cg_failure_report_fault(struct cg_record *record, int code);

#endif
