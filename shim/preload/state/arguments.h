/* Copies into a record what its arguments point to, as the function's table says. */
#ifndef CG_STATE_ARGUMENTS_H
#define CG_STATE_ARGUMENTS_H

#include "preload/state/record.h"

/* Structs, arrays, names, and descriptors as they are now. `accepted`: the library has read them.
 */
void cg_arguments_capture_inputs(struct cg_record *record, bool accepted);

/* After it has succeeded. */
void cg_arguments_capture_outputs(struct cg_record *record);

#endif
