/* How far the GPUs have come, in the numbers of calls. Hold no lane's lock. */
#ifndef CG_PROGRESS_PROGRESS_H
#define CG_PROGRESS_PROGRESS_H

#include "preload/progress/lane.h"

/* All work that had been enqueued when a lower number was the newest has finished, everywhere. */
uint64_t cg_progress_oldest_unfinished(void);

/* Asks about work that has no breadcrumb after it. */
void cg_progress_catch_up(void);

/* Whether a stream has finished work that came after the call numbered `seq`. */
bool cg_progress_is_past(uint64_t stream, uint64_t seq);

#endif
