/* Lines of source from this machine's disk, with secrets masked. They become a frame's `source`. */
#ifndef CG_EXPLAIN_CODE_SOURCES_H
#define CG_EXPLAIN_CODE_SOURCES_H

#include "trace/json.h"

/* From the whole `line`, however it was found. `comment` starts one in its language. */
void cg_source_set(cJSON *frame, const char *line, const char *comment);

/* Opens the frame's file, so that must be one to be trusted. */
void cg_source_attach(cJSON *frame, const char *folder);

/*
 * For the user's frames in a trace that may be anyone's. A file is opened only if the trace's
 * `files` shows it to be the very one that ran, or, with `is_trusted`, if it looks like source.
 */
void cg_sources_attach(cJSON *trace, bool is_trusted);

/* Adds to `files` one that a module which ran was built from, unless it has changed since. */
void cg_sources_vouch(cJSON *trace, const char *path);

#endif
