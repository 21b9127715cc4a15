#include "explain/jobs/jobs.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

bool cg_is_surely_before(const struct cg_summary *a, const struct cg_summary *b)
{
    double skew = strcmp(a->host, b->host) == 0 ? 0 : CG_CLOCK_SKEW_SECONDS;

    return a->noticed && b->noticed && a->noticed + skew < b->launched;
}

/* Those without a time come last. Ties are broken, so that the order of paths never matters. */
static int by_time(const struct cg_summary *a, const struct cg_summary *b)
{
    if (!a->noticed != !b->noticed)
        return a->noticed ? -1 : 1;
    if (a->noticed != b->noticed)
        return COMPARE(a->noticed, b->noticed);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(a->path, b->path);
}

static int by_job_then_time(const void *left, const void *right)
{
    const struct cg_summary *a = left;
    const struct cg_summary *b = right;
    int order = strcmp(a->job, b->job);

    return order ? order : by_time(a, b);
}

static int by_failure(const struct cg_summary *a, const struct cg_summary *b)
{
    return a->part != b->part ? COMPARE(a->part, b->part) : strcmp(a->what, b->what);
}

static int by_failure_then_time(const void *left, const void *right)
{
    int order = by_failure(left, right);

    return order ? order : by_time(left, right);
}

static int by_part_then_time(const void *left, const void *right)
{
    const struct cg_summary *a = ((const struct cg_group *)left)->members;
    const struct cg_summary *b = ((const struct cg_group *)right)->members;

    return a->part != b->part ? COMPARE(a->part, b->part) : by_time(a, b);
}

static int latest_first(const void *left, const void *right)
{
    const struct cg_job *a = left;
    const struct cg_job *b = right;

    return a->latest != b->latest ? COMPARE(b->latest, a->latest)
                                  : strcmp(a->members->job, b->members->job);
}

/* The members are in order of time. */
static const struct cg_summary *lead_of(const struct cg_job *job)
{
    const struct cg_summary *lead = job->members;

    for (size_t i = 1; i < job->count; i++)
        if (job->members[i].outcome < lead->outcome)
            lead = &job->members[i];
    /* A collective can be the cause too, when it is given a bad buffer. */
    for (size_t i = 0; i < job->count; i++)
        if (job->members[i].outcome == CG_SHARED_FAULT &&
            cg_is_surely_before(&job->members[i], lead))
            return &job->members[i];
    return lead;
}

static enum cg_part part_of(const struct cg_summary *member, const struct cg_summary *lead)
{
    if (member->outcome == CG_HEALTHY)
        return CG_UNHARMED;
    if (member == lead || (member->outcome == lead->outcome && !cg_is_surely_before(lead, member)))
        return CG_FIRST;
    if (member->outcome == CG_SHARED_FAULT)
        return CG_FOLLOWED;
    return member->outcome >= CG_OWN_HANG ? CG_HUNG : CG_ALSO_FAILED;
}

static void group(struct cg_job *job)
{
    const struct cg_summary *lead = lead_of(job);

    for (size_t i = 0; i < job->count; i++) {
        job->members[i].part = part_of(&job->members[i], lead);
        job->latest = CG_MAX(job->latest, job->members[i].noticed);
    }
    qsort(job->members, job->count, sizeof *job->members, by_failure_then_time);
    job->groups = calloc(job->count, sizeof *job->groups);
    for (size_t i = 0; i < job->count; i++) {
        if (i == 0 || by_failure(&job->members[i - 1], &job->members[i]) != 0)
            job->groups[job->group_count++].members = &job->members[i];
        job->groups[job->group_count - 1].count++;
    }
    qsort(job->groups, job->group_count, sizeof *job->groups, by_part_then_time);
}

struct cg_job *cg_jobs_make(struct cg_summary *summaries, size_t count, size_t *job_count)
{
    struct cg_job *jobs = calloc(count, sizeof *jobs);

    *job_count = 0;
    qsort(summaries, count, sizeof *summaries, by_job_then_time);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(summaries[i - 1].job, summaries[i].job) != 0)
            jobs[(*job_count)++].members = &summaries[i];
        jobs[*job_count - 1].count++;
    }
    for (size_t i = 0; i < *job_count; i++)
        group(&jobs[i]);
    qsort(jobs, *job_count, sizeof *jobs, latest_first);
    return jobs;
}

void cg_jobs_free(struct cg_job *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(jobs[i].groups);
    free(jobs);
}
