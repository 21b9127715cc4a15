/* Sorts traces into jobs, and works out who failed first in each. */
#ifndef CG_EXPLAIN_JOBS_JOBS_H
#define CG_EXPLAIN_JOBS_JOBS_H

#include <stddef.h>

#include "explain/jobs/summary.h"

/* How far apart the clocks of two hosts are taken to be, at most. */
#define CG_CLOCK_SKEW_SECONDS 1

/* Processes that played the same part and failed alike, earliest first. */
struct cg_group {
    struct cg_summary *members;
    size_t count;
};

struct cg_job {
    struct cg_summary *members;
    size_t count;
    struct cg_group *groups; /* the first member of the first is the lead */
    size_t group_count;
    double latest;
};

/* Reorders the summaries and sets their parts. The latest job comes first.  */
struct cg_job *cg_jobs_make(struct cg_summary *summaries, size_t count, size_t *job_count);
void cg_jobs_free(struct cg_job *jobs, size_t count);

/* Whether `a` had failed before the work that `b` blames was even launched. */
bool cg_is_surely_before(const struct cg_summary *a, const struct cg_summary *b);

#endif
