/* What mangled names say: of kernels, with their parameters' types, and of autograd nodes. */
#ifndef CG_EXPLAIN_CODE_NAMES_H
#define CG_EXPLAIN_CODE_NAMES_H

#include "trace/json.h"

/* Rewrites them throughout a trace, or any part of one. Doing so twice changes nothing. */
void cg_names_decode(cJSON *item);

/* Gives a kernel's parameter its C type, and reads its value by that. */
void cg_param_set_type(cJSON *param, const char *type);

#endif
