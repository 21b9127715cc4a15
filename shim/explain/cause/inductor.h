/* The bounds checks in kernels from torch.compile, worked through again on the process's memory. */
#ifndef CG_EXPLAIN_CAUSE_INDUCTOR_H
#define CG_EXPLAIN_CAUSE_INDUCTOR_H

#include "explain/memory/bad_value.h"

/* Whether the assertion lies in the generated source of the kernel that `call` launched. */
bool cg_inductor_asserted(const cJSON *assertion, const cJSON *call);

struct cg_inductor_check {
    int64_t index;    /* what the first offender came to by the time that it was checked */
    bool has_no_load; /* then nothing in memory offends, and `index` is the farthest out of range */
    char text[512];   /* as the driver prints it */
};

/* Without an `assertion`, which the driver may keep until the end, each check is tried in turn. */
bool cg_inductor_find(struct cg_bad_value *found, struct cg_inductor_check *failed,
                      const cJSON *assertion, const cJSON *call, struct cg_process *process);

#endif
