#include "preload/progress/wait.h"

#include "base/options.h"
#include "preload/progress/pause.h"
#include "preload/progress/probe.h"
#include "preload/real/status.h"
#include "preload/state/tally.h"

static CUresult poll(const struct cg_wait *wait, int64_t start, int64_t limit)
{
    for (int64_t now = start;; now = cg_now()) {
        CUresult result = cg_probe_stream(wait->stream);

        if (result == CUDA_SUCCESS)
            cg_lane_learn(wait->lane, wait->ticket);
        if (result == CUDA_SUCCESS || cg_code_is_sticky(result))
            return result;
        if (now - start >= limit || result != CUDA_ERROR_NOT_READY)
            return CUDA_ERROR_NOT_READY;
        cg_pause(now - start);
    }
}

CUresult cg_wait(const struct cg_wait *wait)
{
    struct cg_lane *lane = wait->lane;
    int64_t start = cg_now();

    /* Behind work that was given up on, the next wait is likely to be in vain too. */
    cg_lock(&lane->lock);
    cg_lane_trim(lane);
    if (lane->length <= 1)
        lane->overdue_in_a_row = 0;
    int overdue = lane->overdue_in_a_row;
    cg_unlock(&lane->lock);

    int64_t limit = overdue > CG_BACKOFF_MOST_TIMEOUTS
                        ? 0
                        : cg_backoff_limit(wait->backoff, cg_options.wait >> overdue, start);
    CUresult result = poll(wait, start, limit);
    if (result != CUDA_ERROR_NOT_READY)
        return result;

    cg_tally(CG_TALLY_OVERDUE);
    if (overdue <= CG_BACKOFF_MOST_TIMEOUTS)
        lane->overdue_in_a_row = overdue + 1;

    /* A wait that another thread's capture cut short says nothing about the work. */
    int64_t now = cg_now();
    if (!overdue && now - start >= limit)
        cg_backoff_timed_out(wait->backoff, now);
    return result;
}
