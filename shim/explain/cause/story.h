/* The usual ways in which an index goes bad. All are inferred from its bits. */
#ifndef CG_EXPLAIN_CAUSE_STORY_H
#define CG_EXPLAIN_CAUSE_STORY_H

#include "base/text.h"
#include "explain/memory/bad_value.h"

/* Appends a sentence and returns its kind, or NULL. `bound` is what valid values stay below, or 0.
 */
const char *cg_story_of(struct cg_text *sentence, enum cg_element element, uint64_t bits,
                        int64_t bound);

/* The same for all the values that are listed. */
const char *cg_story_of_all(struct cg_text *sentence, const struct cg_bad_value *found);

/* Gives the cause's value a story that only its writer shows, in place of any other. */
void cg_story_heed_writer(cJSON *cause);

#endif
