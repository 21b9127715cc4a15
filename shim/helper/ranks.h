/* Ranks tend to fail together, and one replay speaks for them all. */
#ifndef CG_HELPER_RANKS_H
#define CG_HELPER_RANKS_H

#include "trace/json.h"

/*
 * False if another rank of its job on this machine is replaying, or has lately and left its trace
 * beside `path`, which may be NULL. After true, the others get false for as long as we live.
 */
bool cg_rank_may_replay(const cJSON *trace, const char *path);

#endif
