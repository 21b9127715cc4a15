/* The most recent calls. GPU work has a ring of its own, so that chatter cannot push it out. */
#ifndef CG_STATE_HISTORY_H
#define CG_STATE_HISTORY_H

#include "preload/state/record.h"

/* Returns the record that drops out, or NULL, for the caller to release when that suits it. */
struct cg_record *cg_history_add(struct cg_record *record, bool is_work);

/* Visits the records oldest first, with no lock held. Returns how many have dropped out. */
uint64_t cg_history_visit(void (*visit)(const struct cg_record *record, void *context),
                          void *context);

#endif
