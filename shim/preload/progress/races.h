/* Races between streams that may explain a fault. Unlike the rules, this needs their progress. */
#ifndef CG_PROGRESS_RACES_H
#define CG_PROGRESS_RACES_H

#include "preload/state/record.h"

/* For a launch that is suspected of a fault. */
void cg_races_explain(struct cg_record *call);

#endif
