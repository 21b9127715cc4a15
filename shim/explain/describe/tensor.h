/* Reads a `tensor` of a trace: one of the program's arrays, with its layout and perhaps a name. */
#ifndef CG_EXPLAIN_DESCRIBE_TENSOR_H
#define CG_EXPLAIN_DESCRIBE_TENSOR_H

#include "explain/describe/rows.h"

/* Whether the address lies between its first byte and its last. */
bool cg_tensor_spans(const cJSON *tensor, uint64_t address);

/* The subscripts of the element at that address, for the caller to own. NULL if there is none. */
cJSON *cg_tensor_index(const cJSON *tensor, uint64_t address);

/* A bad element's: in its tensor's own dimensions if known, and else in those that the kernel got.
 */
const cJSON *cg_subscripts_of(const cJSON *item);

double cg_tensor_count(const cJSON *tensor);
bool cg_tensor_is_contiguous(const cJSON *tensor);

/* The first that fits, or -1. */
int cg_tensor_dimension_of_size(const cJSON *tensor, uint64_t size);
int cg_tensor_dimension_of_step(const cJSON *tensor, uint64_t bytes);

/* Appends a parameter's, a tensor's or a module's name. A long one loses its start. */
void cg_page_name(struct cg_page *page, const char *name);

/* Appends "1001" or "NaN". */
void cg_page_element(struct cg_page *page, const cJSON *value);

/* Appends "[2, 17]". */
void cg_page_subscripts(struct cg_page *page, const cJSON *numbers);

/* Appends "bfloat16[1000, 128]". */
void cg_page_tensor_type(struct cg_page *page, const cJSON *tensor);

/* The same after its name, if it has one. */
void cg_page_tensor(struct cg_page *page, const cJSON *tensor);

#endif
