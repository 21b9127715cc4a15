/* Which of several suspects is the likeliest, and why none is proven. */
#ifndef CG_EXPLAIN_RANKING_H
#define CG_EXPLAIN_RANKING_H

#include "explain/memory/process.h"

/*
 * Sorts the calls of the event's culprit, has the process describe the first in full, and sets
 * `note`, and `cause` for the first.
 */
void cg_rank(cJSON *event, struct cg_process *process);

#endif
