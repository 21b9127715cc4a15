/* The bundles of one fault's suspects. They are in memory, and each is made when first needed. */
#ifndef CG_REPLAY_BUNDLES_H
#define CG_REPLAY_BUNDLES_H

#include <stddef.h>

#include "trace/json.h"

#define CG_MOST_BUNDLES 16

/* Starts with only the first three set. */
struct cg_bundles {
    const cJSON *event;
    /* Returns a descriptor, or -1 with a problem. NULL once the process has gone. */
    int (*make)(const cJSON *call, void *context, const char **problem);
    void *context;
    /* By the index in `culprit.calls`. */
    struct {
        bool is_tried;
        int fd;
        const char *problem;
    } items[CG_MOST_BUNDLES];
};

/*
 * The bundle of one of the event's `culprit.calls`, as a descriptor that stays the set's. Or -1,
 * with the reason as a clause.
 */
int cg_bundles_get(struct cg_bundles *bundles, const cJSON *call, const char **problem);

void cg_bundles_free(struct cg_bundles *bundles);

#endif
