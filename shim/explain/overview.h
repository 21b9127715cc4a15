/* What happened across the processes of a job, laid out like a verdict. */
#ifndef CG_EXPLAIN_OVERVIEW_H
#define CG_EXPLAIN_OVERVIEW_H

#include "base/text.h"
#include "explain/jobs.h"

void cg_overview(struct cg_text *text, const struct cg_job *job);

#endif
