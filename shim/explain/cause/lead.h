/*
 * Works back from the faulting address, for a kernel of which nothing is known: which number,
 * times which step, leads there from one of its buffers? All that this finds is inferred.
 */
#ifndef CG_EXPLAIN_CAUSE_LEAD_H
#define CG_EXPLAIN_CAUSE_LEAD_H

#include "explain/memory/bad_value.h"

struct cg_lead {
    const cJSON *base; /* the buffer that it leads from; NULL for an entry in a table of pointers */
    const cJSON *source; /* the buffer that holds it, or else the scalar argument that it is */
    bool is_scalar;
    bool is_count; /* it does not lead to the address, but a loop up to it gets there */
    bool wrapped;  /* its product was cut to 32 bits */
    uint64_t step; /* in bytes */
    uint64_t address;
    uint64_t bits;
    enum cg_element element;
    double chance; /* that a number with no part in the fault would fit as well */
};

/* The fault lies in the `span` bytes from `start`. False if nothing fits well enough. */
bool cg_lead_find(struct cg_lead *lead, uint64_t start, uint64_t span, const cJSON *call,
                  struct cg_process *process);

#endif
