/* Writing a trace's file whole or not at all. These return false with errno set. */
#ifndef CG_TRACE_FILE_H
#define CG_TRACE_FILE_H

#include "base/text.h"

/* Gives it a name that no other file in `folder` has, which is left in `path`. */
bool cg_trace_create(struct cg_text *path, const char *folder, const char *text);

/* `path` has a slash in it. */
bool cg_trace_replace(const char *path, const char *text);

#endif
