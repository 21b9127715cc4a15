/* Block mode's wait. It has a deadline, so work that needs later work cannot deadlock it. */
#ifndef CG_PROGRESS_WAIT_H
#define CG_PROGRESS_WAIT_H

#include "preload/progress/lane.h"

struct cg_wait {
    struct cg_lane *lane;
    CUstream stream;
    uint64_t ticket;
    struct cg_backoff *backoff;
};

/* Success, a sticky error, or CUDA_ERROR_NOT_READY if it gave up. */
CUresult cg_wait(const struct cg_wait *wait);

#endif
