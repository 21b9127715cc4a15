/*
 * What an operation has to wait for on other streams: events, and the legacy stream's implicit
 * order. A dependency may be missed, which leaves a suspect too many, but never invented.
 */
#ifndef CG_PROGRESS_ORDERING_H
#define CG_PROGRESS_ORDERING_H

#include "preload/progress/lane.h"

/* What an event recorded now would wait for. Take it before the real call. */
struct cg_marks cg_ordering_of_lane(struct cg_lane *lane);

/* What a wait for this event would wait for. Take it before the real call. */
struct cg_marks cg_ordering_of_event(uint64_t event);

/* These follow the successful calls. With no marks, the event is forgotten. */
void cg_ordering_record(uint64_t event, const struct cg_marks *marks);
void cg_ordering_wait(struct cg_lane *lane, const struct cg_marks *marks);

/* Adds what the legacy stream's rule makes the lane's next operation wait for. */
void cg_ordering_add_implicit(struct cg_lane *lane, struct cg_marks *marks);

/* For when any event may have been recorded again, unseen. */
void cg_ordering_forget_events(void);

#endif
