/* What every wrapper does around the real function. */
#ifndef CG_CALL_CALL_H
#define CG_CALL_CALL_H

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
    /* What an effect's first half leaves for its second. */
    union {
        struct cg_work work;
        struct cg_graph_draft draft;
        struct {
            struct cg_lane *lane;
            struct cg_marks marks;
        } order;
    };
};

/* Returns the real function, or NULL if no loaded library has it. */
void *cg_enter(struct cg_call *call, unsigned entry, const uint64_t *args);

static inline void cg_call_answer(struct cg_call *call, CUresult status)
{
    call->is_answered = true;
    call->answer = (int)status;
}

/* Calls the real function once more. Only for those that take at most five words. */
int cg_call_again(struct cg_call *call);

/* Returns the status for the program: in block mode, a launch's own fault replaces its success. */
int cg_leave(struct cg_call *call, int status);

#endif
