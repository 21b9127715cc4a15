/* Folds the frames of frameworks and libraries, so that the user's own stand out. */
#ifndef CG_RENDER_FOLDING_H
#define CG_RENDER_FOLDING_H

#include "base/text.h"
#include "trace/json.h"

bool cg_frame_stands_out(const cJSON *holder, const cJSON *frame);

/* How many frames from this one on make a fold; 0 if it is shown by itself. */
int cg_fold_length(const cJSON *holder, const cJSON *frame);

/* Appends "12 frames in torch, triton". */
void cg_fold_describe(struct cg_text *text, const cJSON *frame, int length);

#endif
