/* Reads traces back from disk, whatever an editor, a shell or a full disk has done to them. */
#ifndef CG_READER_READER_H
#define CG_READER_READER_H

#include "base/text.h"
#include "trace/json.h"

/* How a bundle starts. It lies beside its trace, and is easily given in its place. */
#define CG_BUNDLE_MAGIC "CGBUNDLE"

/* Loads cJSON, as the functions below do for themselves. False if it is missing. */
bool cg_json_load(void);

/*
 * The caller deletes the result with cg_json_delete. On failure it is NULL, and "PATH: cause" is
 * appended to `problem`, fit for a terminal. The path "-" is standard input.
 */
cJSON *cg_trace_read(const char *path, struct cg_text *problem);

/* Several times faster: `recent_calls`, `allocations`, `stacks` and `frames` come back empty. */
cJSON *cg_trace_read_brief(const char *path, struct cg_text *problem);

#endif
