/* How often the guilty line had launched its kernel before, and what differed this time. */
#ifndef CG_EXPLAIN_REPEATS_H
#define CG_EXPLAIN_REPEATS_H

#include "explain/describe/rows.h"
#include "explain/memory/process.h"

/*
 * Together these set the culprit's `repeats`. Between them it holds the earlier launches, so that
 * their native frames get lines with all the others.
 */
void cg_repeats_gather(cJSON *culprit, struct cg_process *process);
void cg_repeats_compare(cJSON *culprit, struct cg_process *process);

/* None if nothing is known. */
void cg_repeats_row(struct cg_page *page, const cJSON *culprit);

#endif
