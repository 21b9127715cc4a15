/* What the helper may ask while the process waits. Nothing here changes anything. */
#ifndef CG_REPORT_ANSWERS_H
#define CG_REPORT_ANSWERS_H

#include "preload/progress/suspects.h"
#include "trace/message.h"

/* Sends the one reply, which is empty if there is no answer. `suspects` may be NULL. */
bool cg_answer(struct cg_channel helper, const cJSON *question, const struct cg_suspects *suspects);

#endif
