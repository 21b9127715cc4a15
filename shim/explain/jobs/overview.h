/* What happened across the processes of a job, laid out like a verdict. */
#ifndef CG_EXPLAIN_JOBS_OVERVIEW_H
#define CG_EXPLAIN_JOBS_OVERVIEW_H

#include "explain/describe/rows.h"
#include "explain/jobs/jobs.h"

void cg_overview(struct cg_page *page, const struct cg_job *job);

#endif
