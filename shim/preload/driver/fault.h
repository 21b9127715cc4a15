/* What the driver can tell about a fault that the CUDA API does not. */
#ifndef CG_DRIVER_FAULT_H
#define CG_DRIVER_FAULT_H

#include "preload/driver/code.h"
#include "preload/progress/suspects.h"
#include "trace/json.h"

/* Before libcuda is initialised. Only the first call does anything; it enters the loader. */
void cg_driver_watch(void);

/*
 * Adds `access`, `exception`, `assertion`, `limits` and `internals` to a trace's error object, and
 * returns that. `dead` may be NULL. Call it once for each fault, from one thread at a time.
 */
cJSON *cg_driver_describe(cJSON *error, int code, const struct cg_context *dead,
                          const struct cg_suspects *suspects);

/* The cubin that was found for the fault last described: of its exception, or its one suspect. */
const struct cg_code *cg_driver_faulting_code(void);

#endif
