/* The rules for cuDNN's graph API. */
#ifndef CG_RULES_CUDNN_GRAPH_H
#define CG_RULES_CUDNN_GRAPH_H

#include "preload/state/record.h"

void cg_cudnn_check_finalize(struct cg_record *call);
void cg_cudnn_check_execute(struct cg_record *call);

/* After cudnnBackendGetAttribute: remembers a plan's workspace size. */
void cg_cudnn_note_attribute(const struct cg_record *call);

#endif
