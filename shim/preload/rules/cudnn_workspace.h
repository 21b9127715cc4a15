/* The classic API's workspaces, and the sizes that the program was told for them. Thread-safe. */
#ifndef CG_RULES_CUDNN_WORKSPACE_H
#define CG_RULES_CUDNN_WORKSPACE_H

#include "preload/state/record.h"

/* After cudnnGetConvolution*WorkspaceSize. */
void cg_cudnn_note_workspace(const struct cg_record *call);

/* After a search for algorithms, whose results give sizes too, and not always the same ones. */
void cg_cudnn_note_search(void);

/* After a convolution. cuDNN may get by with less than it asked for: only a refusal is proof. */
void cg_cudnn_check_workspace(struct cg_record *call);

/* For a workspace or reserve space, whose size is the next argument. */
void cg_cudnn_check_scratch(struct cg_record *call, int index);

#endif
