/* A launch's kernel: its mangled name, shape and parameter values. */
#ifndef CG_REPORT_KERNEL_JSON_H
#define CG_REPORT_KERNEL_JSON_H

#include "preload/state/kernel.h"
#include "trace/json.h"

/* Unless `is_full`, structs are cut. */
cJSON *cg_kernel_json(const struct cg_launch *launch, bool is_full);

#endif
