/* What every wrapper does around the real function. */
#ifndef CG_CALL_CALL_H
#define CG_CALL_CALL_H

#include "preload/call/frame.h"
#include "preload/real/target.h"

/* Returns the real function, or NULL if no loaded library has it. */
void *cg_enter(struct cg_call *call, unsigned entry, const uint64_t *args);

/* Returns the status for the program: in block mode, a launch's own fault replaces its success. */
int cg_leave(struct cg_call *call, int status);

/* cg_enter and cg_leave, for a quiet function that has neither an effect nor a check. */
CG_INLINE void *cg_enter_quiet(struct cg_call *call, unsigned entry, const uint64_t *args)
{
    void *real = atomic_load_explicit(&cg_targets[entry], memory_order_acquire);

    if (CG_UNLIKELY(!real || cg_phase != CG_PHASE_ACTIVE || !cg_frame_is_wanted()))
        return cg_enter(call, entry, args);
    cg_frame_push(call, entry, args, real);
    return real;
}

CG_INLINE int cg_leave_quiet(struct cg_call *call, int status)
{
    if (CG_UNLIKELY(status || !call->function || call->record))
        return cg_leave(call, status);
    cg_thread.current = call->outer;
    return status;
}

#endif
