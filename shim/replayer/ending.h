/* How the replay program tells its outcome, and ends. */
#ifndef CG_REPLAYER_ENDING_H
#define CG_REPLAYER_ENDING_H

#include "base/util.h"
#include "replay/order.h"

/* In the order's file. */
extern struct cg_outcome_of_replay *cg_outcome;

void cg_ending_prepare(struct cg_order *order);

_Noreturn void cg_give_up(enum cg_replay_end end, const char *format, ...) CG_PRINTF(2, 3);

/* The process ends as timed out at that time; at 0, never. */
void cg_end_at(int64_t deadline, const char *problem);

#endif
