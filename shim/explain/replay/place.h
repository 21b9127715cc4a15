/* Where in its kernel a launch faults: the line, the thread and the address. */
#ifndef CG_EXPLAIN_REPLAY_PLACE_H
#define CG_EXPLAIN_REPLAY_PLACE_H

#include "explain/replay/core_dump.h"
#include "explain/replay/fault.h"
#include "replay/runner.h"

/* Starts with the first four set. */
struct cg_search {
    struct cg_runner *runner;
    const struct cg_replay_request *request;
    const struct cg_bundle *bundle; /* the request's */
    struct cg_fault fault;          /* the one to look for, if there are several */
    struct cg_core_dump dump;
    bool is_futile; /* to ask for a dump again */
    const char *problem;
};

/* Runs the launch once, for a core dump. The `code` of a fault may be 0 if that failed. */
struct cg_outcome_of_replay cg_search_begin(struct cg_search *search);

/*
 * For a launch that is known to fault: runs it again, for core dumps and under compute-sanitizer,
 * as far as that tells more. Returns a trace's `replay.place`, with only `problem` if nothing was
 * learnt.
 */
cJSON *cg_search_place(struct cg_search *search);

void cg_search_free(struct cg_search *search);

#endif
