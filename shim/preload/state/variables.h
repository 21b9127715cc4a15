/* Asking for modules' variables, since a dead context no longer says where they are. */
#ifndef CG_STATE_VARIABLES_H
#define CG_STATE_VARIABLES_H

#include <stdint.h>

enum cg_lookup { CG_OF_MODULE, CG_OF_LIBRARY, CG_MANAGED_OF_LIBRARY };

/* Notes it in its module. The program's own lookup need not have asked for the size. */
void cg_variable_look_up(uint64_t module, const char *name, enum cg_lookup lookup);

/* Before a module's first launch, for the variables that only its kernels use. */
void cg_variables_look_up_all(uint64_t module);

#endif
