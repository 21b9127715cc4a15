/* Has a verdict added to the exceptions of a Python program. notes.py does most of it. */
#ifndef CG_FRAMEWORKS_NOTES_H
#define CG_FRAMEWORKS_NOTES_H

#include <stdbool.h>

bool cg_notes_are_wanted(void);

/* `code` is a fault's, or 0 for a finding. Hold the report's lock. */
void cg_notes_announce(int code, const char *verdict);

/*
 * Before Python 3.12, only a trace function hears of exceptions, and only C can give another thread
 * one. This has `hook` called as a trace function, for exceptions alone, in each thread that no
 * debugger or coverage traces. Hold the GIL.
 */
void cg_notes_trace_threads(void *hook);

#endif
