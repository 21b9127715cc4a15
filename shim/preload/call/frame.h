/* A thread's chain of calls in progress. Inline, for the functions that are called most often. */
#ifndef CG_CALL_FRAME_H
#define CG_CALL_FRAME_H

#include "base/util.h"
#include "preload/call/lifecycle.h"
#include "preload/real/target.h"

/* What the driver calls, or a profiler's callback inside it, is not the program's doing. */
CG_INLINE bool cg_frame_is_wanted(void)
{
    const struct cg_call *outer = cg_thread.current;

    return !cg_thread.is_in_shim && !(outer && outer->function->api == CG_API_DRIVER);
}

CG_INLINE void cg_frame_push(struct cg_call *call, unsigned entry, const uint64_t *args, void *real)
{
    call->function = cg_entry_function(entry);
    call->args = args;
    call->real = real;
    call->outer = cg_thread.current;
    call->record = call->displaced = NULL;
    call->is_entered = call->is_listed = call->is_explained = call->is_answered = false;
    cg_thread.current = call;
}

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
