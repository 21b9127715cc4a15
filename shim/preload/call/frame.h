/* A thread's chain of calls in progress. Inline, for the functions that are called most often. */
#ifndef CG_CALL_FRAME_H
#define CG_CALL_FRAME_H

#include <errno.h>

#include "base/util.h"
#include "preload/fence/canary.h"
#include "preload/progress/executables.h"
#include "preload/progress/work.h"

/* One call in progress, on the wrapper's stack. */
struct cg_call {
    const struct cg_function *function; /* NULL if the call is only passed through */
    const uint64_t *args;
    void *real;
    struct cg_call *outer;
    struct cg_record *record;    /* NULL until something needs it */
    struct cg_record *displaced; /* from the history, by this call's */
    bool is_entered;             /* its effect's first half has run */
    bool is_listed;              /* it is in the history */
    bool is_explained;           /* a call inside it has already accounted for its failure */
    bool is_answered;            /* by the shim, with `answer`: the real function is not called */
    int answer;
    struct cg_watch watch;
    struct {
        struct cg_graph *graph;
        struct cg_observation *observation;
    } strict;
    /* What an effect's first half leaves for its second. */
    union {
        struct cg_work work;
        struct cg_graph_draft draft;
        struct cg_call *parts; /* ends with one that has no record */
        struct {
            struct cg_lane *lane;
            struct cg_marks marks;
        } order;
    };
};

struct cg_thread {
    struct cg_call *current;
    bool is_in_shim; /* so CUDA calls are the shim's own, or made on its behalf */
};

extern CG_THREAD_STATE struct cg_thread cg_thread;

CG_INLINE int cg_shim_enter(void)
{
    cg_thread.is_in_shim = true;
    return errno;
}

CG_INLINE void cg_shim_leave(const int *saved_errno)
{
    cg_thread.is_in_shim = false;
    errno = *saved_errno;
}

/* Until the enclosing block is left, CUDA calls are the shim's own. The program's errno is kept. */
#define CG_WITHIN_SHIM                                                                             \
    __attribute__((cleanup(cg_shim_leave), unused)) const int saved_errno = cg_shim_enter()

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

static inline void cg_call_answer(struct cg_call *call, CUresult status)
{
    call->is_answered = true;
    call->answer = (int)status;
}

/* Calls the real function once more. Only for those that take at most five words. */
int cg_call_again(struct cg_call *call);

#endif
