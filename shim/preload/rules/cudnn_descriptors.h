/* Reads the classic API's descriptors from their setters' records. All accept NULL for one. */
#ifndef CG_RULES_CUDNN_DESCRIPTORS_H
#define CG_RULES_CUDNN_DESCRIPTORS_H

#include "preload/rules/cudnn_convolution.h"

/* Whether it was created and then surely never set. */
bool cg_classic_is_unset(const struct cg_object *object);

/* Of a tensor or a filter, all but the name. False, with rank 0, if it is unknown. */
bool cg_classic_tensor(const struct cg_object *object, struct cg_tensor *tensor);

/* These fill in what the descriptor holds, or return false if it is unknown. */
bool cg_classic_convolution(const struct cg_object *object, struct cg_convolution *convolution);
bool cg_classic_pooling(const struct cg_object *object, struct cg_window *window, int64_t *size);

/* A pooling's cudnnPoolingMode_t or a tensor operation's cudnnOpTensorOp_t; -1 if it is unknown. */
int cg_classic_mode(const struct cg_object *object);

#endif
