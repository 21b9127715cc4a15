/* The rules for cuDNN. They never call it: a failing call would overwrite its last error string. */
#ifndef CG_RULES_CUDNN_H
#define CG_RULES_CUDNN_H

#include "preload/state/record.h"

/* Both accept any call of cuDNN. */
void cg_cudnn_before(struct cg_record *call);
void cg_cudnn_after(struct cg_record *call);

#endif
