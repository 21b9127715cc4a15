/*
 * What a process tells `cudaguard run`, which names a private folder in the environment. Each
 * process that uses CUDA maps a file there and counts straight into it, so that nothing is lost
 * when it is killed. Without the variable these functions do nothing.
 */
#ifndef CG_REPORT_RUN_LOG_H
#define CG_REPORT_RUN_LOG_H

#include <limits.h>
#include <stdbool.h>

#include "preload/state/tally.h"

/* Raise it when the layout changes: a nested run may belong to another installation. */
#define CG_RUN_LOG_FORMAT (0xc6070000U | CG_TALLY_TOTAL)

/* From the lightest to the weightiest. Unlike a trace's reason, a hang cannot hide an error. */
enum cg_outcome { CG_OUTCOME_HEALTHY, CG_OUTCOME_HANG, CG_OUTCOME_FINDING, CG_OUTCOME_FAULT };

struct cg_run_log {
    uint32_t format;
    int32_t pid;
    _Atomic uint32_t outcome;
    _Atomic uint32_t stepped_aside;
    _Atomic uint32_t has_unchecked_work;
    _Atomic uint64_t out_of_memory_at; /* its progress when it last ran out, or 0 */
    _Atomic uint64_t tallies[CG_TALLY_TOTAL];
    char location[PATH_MAX]; /* of the trace, in the verdict's words */
    uint32_t weightiest_at;  /* where the first verdict on `outcome` starts */
    char verdicts[32768];    /* as explain/describe/rows.h saves them, oldest first */
};

/* After a log's name, for the facts of out_of_memory.h. */
#define CG_OUT_OF_MEMORY_SUFFIX ".json"

/* Never 0. It grows while a process gets GPU memory or gives the GPU work. */
static inline uint64_t cg_run_log_progress(const struct cg_run_log *log)
{
    return 1 + log->tallies[CG_TALLY_KERNEL_LAUNCHES] + log->tallies[CG_TALLY_GRAPH_LAUNCHES] +
           log->tallies[CG_TALLY_TRANSFERS] + log->tallies[CG_TALLY_ALLOCATIONS];
}

/* Thread-safe, and does its work once in each process. */
void cg_run_log_start(void);

/* Lets go of the parent's file in a forked child. Returns whether there was one. */
bool cg_run_log_after_fork(void);

/* Notes that the rest of the process goes unguarded. Needs no lock and no memory. */
void cg_run_log_step_aside(void);

/* Notes whether some work has not been seen to finish. Async-signal-safe. */
void cg_run_log_unchecked(bool is_unchecked);

/* Notes that it has run out of GPU memory. Returns the path for the facts, or NULL. */
const char *cg_run_log_out_of_memory(void);

/* The caller of these holds the report's lock. Mark first: writing a trace takes time. */
void cg_run_log_mark(enum cg_outcome outcome);
void cg_run_log_trace(const char *location);
void cg_run_log_verdict(const char *rows, bool replaces_last);

/* Adds a verdict's JSON to the file in which the pytest plugin collects them, if there is one. */
void cg_run_log_tell_pytest(const char *verdict);

#endif
