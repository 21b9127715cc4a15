/* Reads traces back from disk, whatever an editor, a shell or a full disk has done to them. */
#ifndef CG_READER_READER_H
#define CG_READER_READER_H

#include "base/text.h"
#include "trace/json.h"

/* Loads cJSON, as the functions below do for themselves. False if it is missing. */
bool cg_json_load(void);

/*
 * The caller deletes the result with cg_json_delete. On failure it is NULL, and "PATH: cause" is
 * appended to `problem`, fit for a terminal. The path "-" is standard input.
 */
cJSON *cg_trace_read(const char *path, struct cg_text *problem);

/* Several times faster: `recent_calls`, `allocations`, `stacks` and `frames` come back empty. */
cJSON *cg_trace_read_brief(const char *path, struct cg_text *problem);

/* Starts as {0}. */
struct cg_trace_list {
    char **paths;
    size_t count;
};

void cg_trace_list_add(struct cg_trace_list *list, const char *path);

/* Adds the folder's cudaguard-*.json, by name. Fails as above if the folder cannot be read. */
bool cg_trace_list_folder(struct cg_trace_list *list, const char *folder, struct cg_text *problem);

void cg_trace_list_free(struct cg_trace_list *list);

#endif
