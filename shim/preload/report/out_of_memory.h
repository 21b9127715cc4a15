/* What `cudaguard run` needs to explain a process that runs out of GPU memory and never recovers.
 */
#ifndef CG_REPORT_OUT_OF_MEMORY_H
#define CG_REPORT_OUT_OF_MEMORY_H

#include "preload/state/record.h"

/* For a call of the driver that returned CUDA_ERROR_OUT_OF_MEMORY. Prints nothing. */
void cg_out_of_memory_note(struct cg_record *call);

#endif
