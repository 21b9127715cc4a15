/* What tells one fault from another, so that a replay's can be compared with the program's. */
#ifndef CG_EXPLAIN_REPLAY_FAULT_H
#define CG_EXPLAIN_REPLAY_FAULT_H

#include "replay/outcome.h"
#include "trace/json.h"

struct cg_fault {
    int code;
    uint64_t start; /* of the addresses among which it fell */
    uint64_t span;  /* 0 if the driver gave none */
};

/* From the least alike. */
enum cg_likeness { CG_OTHER_ERROR, CG_OTHER_ADDRESS, CG_SAME_ERROR, CG_SAME_ADDRESS };

struct cg_fault cg_fault_of_error(const cJSON *error);
struct cg_fault cg_fault_of_replay(const struct cg_outcome_of_replay *outcome);

enum cg_likeness cg_faults_compare(struct cg_fault a, struct cg_fault b);

static inline bool cg_fault_holds(struct cg_fault fault, uint64_t address)
{
    return address - fault.start < fault.span;
}

#endif
