/* The little that is kept of each of many traces: enough to order and group them. */
#ifndef CG_EXPLAIN_JOBS_SUMMARY_H
#define CG_EXPLAIN_JOBS_SUMMARY_H

#include "trace/json.h"

/* From the likeliest to be a cause to the least. */
enum cg_outcome {
    CG_OWN_FAULT,
    CG_FINDING,
    CG_SHARED_FAULT, /* in a collective, or with no work of its own running */
    CG_OWN_HANG,
    CG_COLLECTIVE_HANG,
    CG_HEALTHY
};

/* In the order of the overview. */
enum cg_part { CG_FIRST, CG_ALSO_FAILED, CG_FOLLOWED, CG_HUNG, CG_UNHARMED };

struct cg_summary {
    char *path;
    char *host;
    char *job;  /* "" if there is none */
    char *what; /* the same for identical failures */
    double pid;
    double rank;       /* negative if there is none */
    double world_size; /* 0 if unknown */
    /* It failed between these, in seconds since 1970 on its host's clock; 0 if unknown. */
    double launched;
    double noticed;
    enum cg_outcome outcome;
    enum cg_part part;
    const char *source; /* the path to read it from again */
    cJSON *trace;       /* kept only if that cannot be done */
};

void cg_summary_make(struct cg_summary *summary, const cJSON *trace, const char *path);
void cg_summary_free(struct cg_summary *summary);

#endif
