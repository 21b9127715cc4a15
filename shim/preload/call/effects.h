/* What a call's effect means for the shim's state. One file per subject fills in its rows. */
#ifndef CG_CALL_EFFECTS_H
#define CG_CALL_EFFECTS_H

#include "preload/call/frame.h"

/* The call has its record in both. Either may be NULL. */
struct cg_effect_hooks {
    void (*before)(struct cg_call *call);
    /* Runs whatever the status, and returns the one for the program. */
    int (*after)(struct cg_call *call, int status);
    /* Runs instead of `after` if that is NULL, and only on success. */
    void (*succeeded)(struct cg_record *record);
};

extern const struct cg_effect_hooks cg_effect_hooks[CG_EFFECT_TOTAL];

/* Whether it enqueues work on the GPU. */
static inline bool cg_effect_is_work(enum cg_effect effect)
{
    return effect == CG_EFFECT_LAUNCH || effect == CG_EFFECT_TRANSFER || effect == CG_EFFECT_WORK ||
           effect == CG_EFFECT_GATE || effect == CG_EFFECT_GRAPH_LAUNCH;
}

/* Whether the driver would refuse a fenced buffer there, so that the shim can never step aside. */
static inline bool cg_effect_knows_fences(enum cg_effect effect)
{
    return effect == CG_EFFECT_FREE || effect == CG_EFFECT_SHARE ||
           effect == CG_EFFECT_RANGE_QUERY || effect == CG_EFFECT_POINTER_SET;
}

#endif
