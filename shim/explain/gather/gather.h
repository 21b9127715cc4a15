/* Making a bundle of a suspect, from the process that is being explained. */
#ifndef CG_EXPLAIN_GATHER_GATHER_H
#define CG_EXPLAIN_GATHER_GATHER_H

#include "bundle/bundle.h"
#include "explain/memory/process.h"

/*
 * `call` is one of `event`'s `culprit.calls`. Memory is read until `deadline` at the latest.
 * Returns NULL, or why this launch must not or cannot be replayed, as a clause such as "it uses
 * another process's memory"; `bundle` is then empty. Whether the error is of a kind to replay is
 * the caller's question.
 */
const char *cg_bundle_gather(struct cg_process *process, const cJSON *trace, const cJSON *event,
                             const cJSON *call, int64_t deadline, struct cg_bundle *bundle);

#endif
