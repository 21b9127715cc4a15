/* The usual ways in which an index goes bad. All are inferred from its bits. */
#ifndef CG_EXPLAIN_CAUSE_STORY_H
#define CG_EXPLAIN_CAUSE_STORY_H

#include "explain/memory/bad_value.h"

/* Sets the value's `story`, if one fits. `bound` is what valid values stay below, or 0. */
void cg_story_of(cJSON *value, enum cg_element element, uint64_t bits, int64_t bound);

/* The same for all the values that are listed. */
void cg_story_of_all(cJSON *value, const struct cg_bad_value *found);

/* Gives the cause's value a story that only its writer shows, in place of any other. */
void cg_story_heed_writer(cJSON *cause);

#endif
