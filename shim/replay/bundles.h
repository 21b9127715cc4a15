/* The bundles of one fault's suspects. They are in memory, and each is made when first needed. */
#ifndef CG_REPLAY_BUNDLES_H
#define CG_REPLAY_BUNDLES_H

#include <stddef.h>

#include "trace/json.h"

#define CG_MOST_BUNDLES 16

struct cg_saved_call {
    uint64_t suspect; /* the call's, which stays when the calls are put in another order */
    int fd;           /* -1 with a problem */
    const char *problem;
};

/* Starts with only the first two set. */
struct cg_bundles {
    /* Returns a descriptor, or -1 with a problem. NULL once the process has gone. */
    int (*make)(const cJSON *call, void *context, const char **problem);
    void *context;
    size_t count;
    struct cg_saved_call items[CG_MOST_BUNDLES];
};

/*
 * The bundle of one of the fault's `culprit.calls`, as a descriptor that stays the set's. Or -1,
 * with the reason as a clause.
 */
int cg_bundles_get(struct cg_bundles *bundles, const cJSON *call, const char **problem);

void cg_bundles_free(struct cg_bundles *bundles);

#endif
