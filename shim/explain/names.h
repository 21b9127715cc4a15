/* What mangled names say: of kernels, with their parameters' types, and of autograd nodes. */
#ifndef CG_EXPLAIN_NAMES_H
#define CG_EXPLAIN_NAMES_H

#include "trace/json.h"

/* Rewrites them throughout a trace, or any part of one. Doing so twice changes nothing. */
void cg_names_decode(cJSON *item);

#endif
