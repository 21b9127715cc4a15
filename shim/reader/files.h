/* Finds the files that may hold traces, and reads their bytes. */
#ifndef CG_READER_FILES_H
#define CG_READER_FILES_H

#include "base/text.h"

/* Unpacks it if it is gzipped, and stops once it has more than `limit` bytes. False with a cause.
 */
bool cg_file_read(const char *path, size_t limit, struct cg_text *content, struct cg_text *cause);

/* Starts as {0}. */
struct cg_trace_list {
    char **paths;
    size_t count;
    struct cg_text closed; /* a line for each thing in a folder that could not be looked into */
};

void cg_trace_list_add(struct cg_trace_list *list, const char *path);

/* Adds the likely traces in and below it, by name.
 */
void cg_trace_list_folder(struct cg_trace_list *list, const char *folder);

void cg_trace_list_free(struct cg_trace_list *list);

#endif
