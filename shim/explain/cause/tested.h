/* From the flag that an assertion read back to the tensor that it was a test of. */
#ifndef CG_EXPLAIN_CAUSE_TESTED_H
#define CG_EXPLAIN_CAUSE_TESTED_H

#include "explain/memory/element.h"
#include "explain/memory/process.h"

struct cg_tested {
    uint64_t address;
    enum cg_element type;
    uint64_t
        count;     /* of its elements; no more than that if it is not known; 0 if only `first` is */
    int64_t bound; /* of indices */
    bool is_count_known;
    uint64_t row_length; /* 0 if no kernel on the way tells it */
    uint64_t first;      /* the index of the first offending element */
    uint64_t bits;       /* and its value */
    uint64_t offending;
};

/*
 * The nearest tensor that went into the flag at `address`, is as it was then, and has offending
 * values. A NULL `offends` takes NaN and infinity. What is found is inferred, not proven.
 */
bool cg_tested_find(struct cg_process *process, const cJSON *guilty_call, uint64_t address,
                    bool (*offends)(double number), struct cg_tested *tested);

#endif
