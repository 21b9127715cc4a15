/* Starting at the first use of CUDA, forking, and exiting. */
#ifndef CG_CALL_LIFECYCLE_H
#define CG_CALL_LIFECYCLE_H

#include <stdatomic.h>

#include "preload/call/call.h"
#include "preload/host/process.h"

enum cg_phase {
    CG_PHASE_INERT, /* CUDA has not been used */
    CG_PHASE_ACTIVE,
    CG_PHASE_OFF,
    CG_PHASE_ASIDE,  /* it ran out of memory */
    CG_PHASE_FORKED, /* a child of a process that had a driver, until its own cuInit succeeds */
};

struct cg_thread {
    struct cg_call *current;
    bool is_in_shim; /* so CUDA calls are the shim's own, or made on its behalf */
};

extern _Atomic enum cg_phase cg_phase;
extern CG_THREAD_STATE struct cg_thread cg_thread;

/* Leaves CG_PHASE_INERT. Threads may run it at once: none waits for another's use of the loader. */
void cg_lifecycle_start(void);

/*
 * Exit handlers run in reverse order, and the shim's needs the driver alive. So it is registered
 * again once the driver has registered its own.
 */
void cg_lifecycle_hook_exit(void);

#endif
