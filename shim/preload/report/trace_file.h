/* The process's one trace file. The caller holds the report's lock. */
#ifndef CG_REPORT_TRACE_FILE_H
#define CG_REPORT_TRACE_FILE_H

#include "trace/json.h"

/*
 * Writes or replaces it, whole or not at all: in the chosen folder, else in the temporary folder,
 * else on stderr. Returns where it is, in words for the verdict, valid until the next call.
 */
const char *cg_trace_file_write(const cJSON *trace);

/* NULL if there is no file. */
const char *cg_trace_file_path(void);

#endif
