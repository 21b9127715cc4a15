/* Adds to a trace what only the program's Python objects know. */
#ifndef CG_EXPLAIN_PROGRAM_INTERPRETER_H
#define CG_EXPLAIN_PROGRAM_INTERPRETER_H

#include "explain/memory/process.h"

/* Sets `process.packages`. */
void cg_packages_explain(cJSON *trace, struct cg_process *process);

#endif
