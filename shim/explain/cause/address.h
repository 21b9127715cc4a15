/* Where the faulting address lies, among a call's buffers and in the process. */
#ifndef CG_EXPLAIN_CAUSE_ADDRESS_H
#define CG_EXPLAIN_CAUSE_ADDRESS_H

#include "explain/cause/lead.h"

/* An MMU fault gives only the page. */
#define CG_FAULT_PAGE 4096

/* Sets the `span` bytes from `start` that hold the fault. False if the driver gave no address. */
bool cg_fault_range(const cJSON *error, uint64_t *start, uint64_t *span);

/* The argument that points to no live memory of the GPU's, if the fault lies just there. */
const cJSON *cg_address_in_stray(uint64_t start, uint64_t span, const cJSON *call);

/* Less for a live buffer that the fault is likelier to have strayed from. */
double cg_address_remoteness(uint64_t start, uint64_t span, const cJSON *buffer);

/* The argument that it lies just past or just before, if there is one. */
const cJSON *cg_address_beside(uint64_t start, uint64_t span, const cJSON *call);

/* The argument that it would lie in, had an offset not wrapped round at 32 bits. */
const cJSON *cg_address_wrapped(uint64_t start, const cJSON *call);

/* The trace's `cause.address`. `call` is NULL if none is blamed, and `lead` if none was found. */
cJSON *cg_address_json(uint64_t start, uint64_t span, const cJSON *call, const struct cg_lead *lead,
                       struct cg_process *process);

/* Corrects `cause.address`, which was measured from `buffer`, once the exact address is known. */
void cg_address_refine(cJSON *cause, const cJSON *call, const cJSON *buffer, uint64_t exact);

/* Measures `cause.address` from another buffer. */
void cg_address_rebase(cJSON *cause, const cJSON *error, const cJSON *buffer, const char *basis);

/* Sets `argument` and `field_offset` as the buffer has them. */
void cg_argument_set(cJSON *object, const cJSON *buffer);

#endif
