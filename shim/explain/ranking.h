/* Which of several suspects is the likeliest, and why none is proven. */
#ifndef CG_EXPLAIN_RANKING_H
#define CG_EXPLAIN_RANKING_H

#include "explain/process.h"

/* Sorts the calls of `culprit`, has the process describe the first in full, and sets `note`. */
void cg_rank(cJSON *culprit, bool is_hang, struct cg_process *process);

#endif
