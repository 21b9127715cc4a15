/*
 * When the rules run. They read records and state, and report through cg_flag. They change
 * nothing, and ask the driver only to confirm an accusation.
 */
#ifndef CG_RULES_RULES_H
#define CG_RULES_RULES_H

#include "preload/state/graph.h"

/* Before the real call, of cuDNN or of a function with a `check`. Inputs are captured by then. */
void cg_rules_before(struct cg_record *call);

/* After any recorded call, with its status set. A sticky error does not come here. */
void cg_rules_after(struct cg_record *call);

/* At the fault `code`, for each suspect, of any thread. `node` is set for a graph launch. */
void cg_rules_suspect(struct cg_record *call, const struct cg_node *node, int code);

/* At a fault, once: `call` met the sticky error `code` on `device`, which may be CG_NO_DEVICE. */
void cg_rules_fault(struct cg_record *call, int code, int device);

#endif
