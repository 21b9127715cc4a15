/* The rules for the calls of cuDNN's classic API that compute. */
#ifndef CG_RULES_CUDNN_CLASSIC_H
#define CG_RULES_CUDNN_CLASSIC_H

#include "preload/state/record.h"

void cg_cudnn_check_classic(struct cg_record *call);

/* Flags an argument that is a destroyed handle or descriptor, of either API. */
void cg_cudnn_check_alive(struct cg_record *call, int index);

/* The same for what a setter is about to change. */
void cg_cudnn_check_subject(struct cg_record *call);

#endif
