/* The latest verdicts, kept for the program to ask for. Thread-safe. */
#ifndef CG_REPORT_VERDICTS_H
#define CG_REPORT_VERDICTS_H

#include <stddef.h>

#include "trace/json.h"

/* `text` was printed for this task of the helper's. Does nothing if that was only warnings. */
void cg_verdicts_add(const cJSON *task, const cJSON *trace, const char *text);

/* The text of the newest, or NULL. Hold the report's lock, as for adding. */
const char *cg_verdicts_last_text(void);

/* Also the number of the newest. */
uint64_t cg_verdicts_count(void);

/* Copies one as JSON, in the manner of snprintf. Returns 0 if it is not kept. */
size_t cg_verdicts_copy(uint64_t number, char *to, size_t size);

#endif
