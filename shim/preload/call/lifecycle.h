/* Starting at the first use of CUDA, forking, and exiting. */
#ifndef CG_CALL_LIFECYCLE_H
#define CG_CALL_LIFECYCLE_H

/* Leaves CG_PHASE_INERT. Threads may run it at once: none waits for another's use of the loader. */
void cg_lifecycle_start(void);

/* Has a child forget the library's locks. Whoever takes one without a start calls this first. */
void cg_lifecycle_hook_fork(void);

/*
 * Exit handlers run in reverse order, and the shim's needs the driver alive. So it is registered
 * again once the driver has registered its own.
 */
void cg_lifecycle_hook_exit(void);

/* Before an end that runs no exit handlers, or an exec. Async-signal-safe, and bounded in time. */
void cg_lifecycle_leave_suddenly(void);

#endif
