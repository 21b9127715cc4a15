/* What happened across the processes of a job, laid out like a verdict. */
#ifndef CG_EXPLAIN_OVERVIEW_H
#define CG_EXPLAIN_OVERVIEW_H

#include "explain/jobs.h"
#include "explain/rows.h"

void cg_overview(struct cg_page *page, const struct cg_job *job);

#endif
