/* The line that the driver prints for a failed device-side assertion. Thread-safe. */
#ifndef CG_DRIVER_ASSERTION_H
#define CG_DRIVER_ASSERTION_H

#include "trace/json.h"

/* Starts to keep a copy of what libcuda prints on stderr. Enters the loader. */
void cg_assertion_watch(void);

/*
 * The first thread's assertion, or NULL. Waits a moment for the driver to print it. It is given out
 * once: what is printed afterwards may be more of the same.
 */
cJSON *cg_assertion_take(void);

/* A context has ended, so what is printed from now on belongs to a new fault. */
void cg_assertion_expect_another(void);

#endif
