/*
 * What the replay program is to do. It finds this in a file at CG_ORDER_FD, followed by the edits,
 * and the bundle at CG_BUNDLE_FD. It keeps `outcome` up to date there, since it may be killed.
 */
#ifndef CG_REPLAY_ORDER_H
#define CG_REPLAY_ORDER_H

#include <limits.h>

#include "replay/outcome.h"

#define CG_ORDER_FD 3
#define CG_BUNDLE_FD 4
/* Raise it when the layout changes. */
#define CG_ORDER_FORMAT 0xc6070001U

struct cg_order {
    uint32_t format;
    bool is_alone; /* nobody will read the outcome, so it is printed */
    bool uses_internals;
    bool wants_core;
    int64_t deadline;
    int64_t time_limit;
    uint64_t edit_count;
    /* These are empty if not given. */
    char gpu[32];
    char image[PATH_MAX];
    char kernel[16384];
    struct cg_outcome_of_replay outcome;
    _Atomic bool is_finished; /* all that is left is to end */
};

/* Its bytes follow it, unless they are zeros. */
struct cg_order_edit {
    uint64_t place;
    uint64_t size;
    uint32_t is_parameter;
    uint32_t is_zeros;
};

#endif
