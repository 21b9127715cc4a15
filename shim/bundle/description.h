/* The JSON in a bundle's file. It gives the sizes of the parts that follow it. */
#ifndef CG_BUNDLE_DESCRIPTION_H
#define CG_BUNDLE_DESCRIPTION_H

#include "bundle/bundle.h"
#include "trace/json.h"

/* Each part is padded with zeros to a multiple of this. */
#define CG_BUNDLE_PART_ALIGNMENT 16

cJSON *cg_bundle_describe(const struct cg_bundle *bundle);

/*
 * Fills an empty bundle, whose bytes then point into `parts`. Returns the name of the first field
 * that is missing or impossible, or NULL. The bundle needs freeing either way.
 */
const char *cg_bundle_take_description(struct cg_bundle *bundle, const cJSON *json,
                                       struct cg_bytes parts);

#endif
