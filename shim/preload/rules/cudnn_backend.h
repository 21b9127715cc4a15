/* Reads the graph API's descriptors from their setters' records. All accept NULL for a descriptor.
 */
#ifndef CG_RULES_CUDNN_BACKEND_H
#define CG_RULES_CUDNN_BACKEND_H

#include "preload/rules/cudnn_tensor.h"

/* Whether the descriptor is of this kind, and all that was set on it is known. */
bool cg_backend_is(const struct cg_object *object, cudnnBackendDescriptorType_t kind);

/* Its cudnnBackendDescriptorType_t, or -1. */
int cg_backend_kind(const struct cg_object *object);

/* All the values that were set, or NULL. */
const struct cg_capture *cg_backend_values(const struct cg_object *object, uint64_t attribute);

/* The first value of an integer, boolean, enum or pointer attribute. */
int64_t cg_backend_number(const struct cg_object *object, uint64_t attribute, int64_t otherwise);

/* Copies up to CG_TENSOR_MOST_DIMS integers and returns their count; 0 if there are more. */
int cg_backend_list(const struct cg_object *object, uint64_t attribute, int64_t *values);

/* The first descriptor that the attribute holds, or NULL. */
const struct cg_object *cg_backend_child(const struct cg_object *object, uint64_t attribute);

/* Whether an attribute that is newer than the headers was set. Slow. */
bool cg_backend_has_new_attribute(const struct cg_object *object);

/* Fills in all but the name. False, with rank 0, if the tensor is unknown. */
bool cg_backend_tensor(const struct cg_object *object, struct cg_tensor *tensor);

#endif
