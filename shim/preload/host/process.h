/*
 * State that belongs to one process, or to one of its threads.
 *
 * A forked child inherits locks held by threads that it does not have, and records of a CUDA
 * context that it cannot use. All such variables are declared CG_PROCESS_STATE, which gathers
 * them in one section for the child to clear. They must be valid as all zero bytes, as glibc's
 * mutexes and condition variables are. The section takes room in the file: keep tables on the heap.
 */
#ifndef CG_HOST_PROCESS_H
#define CG_HOST_PROCESS_H

enum cg_phase {
    CG_PHASE_INERT, /* CUDA has not been used */
    CG_PHASE_ACTIVE,
    CG_PHASE_OFF,
    CG_PHASE_ASIDE,  /* it ran out of memory */
    CG_PHASE_FORKED, /* a child of a process that had a driver, until its own cuInit succeeds */
};

extern _Atomic enum cg_phase cg_phase;

#define CG_PROCESS_STATE __attribute__((section("cg_process_state")))

/* A preloaded library gets static TLS, which costs no call. Room there is scarce: keep it small. */
#define CG_THREAD_STATE _Thread_local __attribute__((tls_model("initial-exec")))

/* The kernel's id of the calling thread. */
int cg_thread_id(void);

/* Clears every CG_PROCESS_STATE variable. Only for the sole thread of a forked child. */
void cg_process_forget(void);

/* Changes with each cg_process_forget, so that a thread's own caches can tell they are stale. */
unsigned cg_process_epoch(void);

#endif
