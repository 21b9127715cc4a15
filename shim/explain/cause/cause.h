/* Why one call faulted, as far as the driver's facts and the process's memory tell. */
#ifndef CG_EXPLAIN_CAUSE_CAUSE_H
#define CG_EXPLAIN_CAUSE_CAUSE_H

#include "explain/cause/inductor.h"
#include "explain/cause/lead.h"

/* How much speaks against a call, from the least. */
enum cg_weight { CG_NOTHING, CG_BESIDE, CG_LEADS_THERE, CG_LIES_THERE, CG_FAILS_CHECK };

struct cg_evidence {
    enum cg_weight weight;
    struct cg_lead lead;       /* its `source` is NULL if there is none */
    struct cg_bad_value value; /* its `count` is 0 if there is none */
    bool is_computed;          /* by a kernel of torch.compile, which has this check */
    struct cg_inductor_check check;
};

/* Whether the assertion or the exception is known to be in this call's kernel. */
bool cg_is_named_by(const cJSON *error, const cJSON *call, const struct cg_process *process);

/* Whether the error comes with anything to weigh calls by. */
bool cg_has_evidence(const cJSON *error);

/* `call` is in full. The evidence points into it. */
void cg_evidence_gather(struct cg_evidence *evidence, const cJSON *error, const cJSON *call,
                        struct cg_process *process);

/* Sets `cause` in the culprit, whose first call the evidence is about. */
void cg_cause_set(cJSON *culprit, const cJSON *error, const struct cg_evidence *evidence,
                  struct cg_process *process);

#endif
