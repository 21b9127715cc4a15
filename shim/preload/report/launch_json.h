/* What the helper needs for a bundle, beyond what a trace holds. Hold the report's lock. */
#ifndef CG_REPORT_LAUNCH_JSON_H
#define CG_REPORT_LAUNCH_JSON_H

#include "preload/progress/suspects.h"
#include "trace/json.h"

/* The whole launch, and where its image and its module's variables lie. NULL unless it is one. */
cJSON *cg_launch_json(const struct cg_suspect *suspect);

/* Whether it lies in the image or a variable of the launch that was described last. */
bool cg_launch_offers(uint64_t address, uint64_t size);

/* All live `allocations`, and the driver's `mappings`. */
cJSON *cg_address_space_json(void);

/* The `address` and `size` of the variable, block or allocation that the call `seq` had there.
 */
cJSON *cg_extent_json(uint64_t address, uint64_t seq);

#endif
