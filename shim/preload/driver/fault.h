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
 * It replaces the suspects if the faulting instruction shows that they are the wrong ones.
 */
cJSON *cg_driver_describe(cJSON *error, int code, const struct cg_context *dead,
                          struct cg_suspects *suspects);

/*
 * Tries both questions on a healthy context, reading `size` bytes at `address`; for a size of 0,
 * only checks the driver's version. Returns what would be missing after a fault, as a sentence; or
 * NULL.
 */
const char *cg_driver_rehearse(uint64_t address, void *to, size_t size);

/* The cubin that was found for the fault last described: of its exception, or its one suspect. */
const struct cg_code *cg_driver_faulting_code(void);

#endif
