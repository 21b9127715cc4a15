/* The line in a kernel that was written in Python, with Triton or Pallas. It needs no replay. */
#ifndef CG_EXPLAIN_PROGRAM_KERNEL_LINE_H
#define CG_EXPLAIN_PROGRAM_KERNEL_LINE_H

#include "explain/describe/rows.h"
#include "explain/memory/process.h"

/* Sets `kernel.place` in the first blamed call, and lets its lines settle what the cause left open.
 */
void cg_kernel_line_explain(cJSON *event, struct cg_process *process);

/* "in kernel" for the line of the access, or else "defined at". */
void cg_kernel_line_row(struct cg_page *page, const cJSON *event);

#endif
