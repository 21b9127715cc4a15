/* A launch's kernel: its name, shape and parameter values. */
#ifndef CG_REPORT_KERNEL_JSON_H
#define CG_REPORT_KERNEL_JSON_H

#include "preload/state/kernel.h"
#include "trace/json.h"

/* Unless `is_full`, long names and structs are cut, and types are left out. */
cJSON *cg_kernel_json(const struct cg_launch *launch, bool is_full);

#endif
