/* What to call an argument. A `part` of a trace has `argument`, and perhaps `field_offset`. */
#ifndef CG_EXPLAIN_DESCRIBE_ARGUMENT_H
#define CG_EXPLAIN_DESCRIBE_ARGUMENT_H

#include "explain/describe/rows.h"

/* Whether the part means this entry of `buffers`; and the call's entry that it means, or NULL. */
bool cg_argument_is(const cJSON *part, const cJSON *buffer);
const cJSON *cg_argument_buffer(const cJSON *part, const cJSON *call);

/* The pointer among a struct parameter's `fields` that the part means, or NULL. */
const cJSON *cg_argument_field(const cJSON *part, const cJSON *call);

/* Whether any of the call's `buffers` came from this entry of its kernel's `params`. */
bool cg_param_is_buffer(const cJSON *param, const cJSON *call);

/* Whether this entry of `params` is another with the same number as the bad scalar `value`. */
bool cg_param_equals_scalar(const cJSON *param, const cJSON *value);

/* The name of the parameter or of `tensor`, whichever a person would know; or else NULL. */
const char *cg_argument_name(const cJSON *part, const cJSON *call, const cJSON *tensor);

/* These append its name, or else "argument 2". `param` is an entry of `params`. */
void cg_page_argument(struct cg_page *page, const cJSON *part, const cJSON *call);
void cg_page_parameter(struct cg_page *page, const cJSON *param);

/* A row with those of a kernel's parameters and fields that are plain numbers, if there are any. */
void cg_scalars_row(struct cg_page *page, const cJSON *call);

/* A row with the module that the call was made in, if that is known. */
void cg_module_row(struct cg_page *page, const cJSON *call);

#endif
