/*
 * When to write the trace and have it explained. Thread-safe: a thread that meets an error waits
 * here, for a bounded time, until the verdict is out. Hold no other lock.
 */
#ifndef CG_REPORT_REPORT_H
#define CG_REPORT_REPORT_H

#include "preload/progress/suspects.h"

void cg_report_start(void);

/*
 * A sticky error in `context`, which may be NULL. `noticed_by` is NULL for the monitor.
 * Returns whether this was the first report of a fault in the process.
 */
bool cg_report_fault(int code, struct cg_context *context, struct cg_record *noticed_by);

/* The code of the first fault, or 0. */
int cg_report_fault_code(void);

/* A call that failed after the fault. */
void cg_report_later_error(struct cg_record *call, bool is_echo);

/* The program's own call has failed, and its findings have been reported. */
void cg_report_failure(struct cg_record *call);

/* A call has returned that a trace may show as still running. */
void cg_report_returned(const struct cg_record *call);

void cg_report_hang(const struct cg_suspects *stuck);

/* Prints what the rules have newly found, and may abort. Cheap if that is nothing. */
void cg_report_findings(void);

/* Writes what was learnt since the last write. */
void cg_report_exit(void);

#endif
