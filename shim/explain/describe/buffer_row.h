/* Describes one of the `buffers` of a call in a trace. */
#ifndef CG_EXPLAIN_DESCRIBE_BUFFER_ROW_H
#define CG_EXPLAIN_DESCRIBE_BUFFER_ROW_H

#include "explain/describe/page.h"

/* The tensor's block if it is known, or else the allocation; NULL if there is neither. */
const cJSON *cg_buffer_owner(const cJSON *buffer);

/* Whether that had been freed before the call. */
bool cg_buffer_is_dangling(const cJSON *buffer);

/* A framework's pool holds many tensors, and was made for whichever came first. */
bool cg_is_pool_segment(const cJSON *allocation);

/* Whether nothing is known of the buffer but the pool segment that it lies in. */
bool cg_buffer_is_only_in_pool(const cJSON *buffer);

/* One whose size has nothing to do with that first tensor's. */
bool cg_is_preallocated_pool(const cJSON *allocation);

/* Its name in the kernel's source or the library's header; NULL if that is unknown. */
const char *cg_buffer_parameter(const cJSON *buffer);

/* `device` is the call's, or negative. */
void cg_page_buffer(struct cg_page *page, const cJSON *buffer, double device);

#endif
