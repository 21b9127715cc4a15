/* Asking compute-sanitizer about a replay. */
#ifndef CG_EXPLAIN_REPLAY_SANITIZER_H
#define CG_EXPLAIN_REPLAY_SANITIZER_H

#include "trace/json.h"

#define CG_SANITIZER "compute-sanitizer"
#define CG_SANITIZER_OPTIONS                                                                       \
    "--tool=memcheck", "--show-backtrace=device", "--print-limit=1", "--strip-paths=no",           \
        "--report-api-errors=no", "--demangle=no"

/* Its first report about a kernel, as a trace's `replay.place`. NULL if there is none. */
cJSON *cg_sanitizer_place(const char *output);

#endif
