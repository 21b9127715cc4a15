/* Tells the user's own frames from those of frameworks, libraries and generated code. */
#ifndef CG_EXPLAIN_CODE_USER_LINE_H
#define CG_EXPLAIN_CODE_USER_LINE_H

#include "base/text.h"
#include "trace/json.h"

bool cg_frame_is_users(const cJSON *frame);

/* `holder` is anything in a trace that has stacks. These return NULL if there is no such frame. */

/* Which member has the Python frames that tell: under torch.compile, those of the model. */
const char *cg_python_stack_key(const cJSON *holder);

/* The innermost Python frame that is the user's; failing that, the most telling (authors.h). */
const cJSON *cg_user_python_frame(const cJSON *holder);

/* The innermost native frame that is not CUDA's, the system's or nvcc's launch stub. */
const cJSON *cg_user_native_frame(const cJSON *holder);

/* The Python one if there is one, else the native one. */
const cJSON *cg_user_frame(const cJSON *holder);

/* The same, but a line in an installed package will do, unless that is a framework. */
const cJSON *cg_inner_frame(const cJSON *holder);

bool cg_frames_share_line(const cJSON *one, const cJSON *other);

/* The frame of the PyTorch backward function that is running. */
const cJSON *cg_backward_frame(const cJSON *holder);

/* Where a graph's node was captured, if the call is a replay. */
const cJSON *cg_capture_of(const cJSON *call);

/* The call that has the function and the stacks: for a graph's node, the one that made it. */
const cJSON *cg_maker_of(const cJSON *call);

/* The forward operation, if `holder` is work of a backward pass and that is known. */
const cJSON *cg_forward_of(const cJSON *holder);

/* Whether backward work has a line besides backward(): that of a custom Function or a hook. */
bool cg_backward_has_own_line(const cJSON *holder);

/* The one line that best tells `holder` from other work: its own, its forward's or backward()'s. */
const cJSON *cg_telling_holder(const cJSON *holder);
const cJSON *cg_telling_frame(const cJSON *holder);
bool cg_is_told_by_forward(const cJSON *holder);

/* Whether both have the same inner line and user's line. The other frames may differ. */
bool cg_is_same_place(const cJSON *one, const cJSON *other);

/* Appends "model.py:88 in forward", with paths under `folder` made relative to it. */
void cg_frame_describe(struct cg_text *text, const cJSON *frame, const char *folder);

/* The same, with an installed file as "package/.../folder/file.py". */
void cg_frame_describe_briefly(struct cg_text *text, const cJSON *frame, const char *folder);

#endif
