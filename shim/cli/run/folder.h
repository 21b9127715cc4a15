/*
 * A run's private folder, where its processes keep their logs. A nested run makes its own inside
 * the outer one and leaves it there, so that its processes count for both.
 */
#ifndef CG_CLI_RUN_FOLDER_H
#define CG_CLI_RUN_FOLDER_H

#include <stddef.h>

#include "base/text.h"
#include "preload/report/run_log.h"

struct cg_run_folder {
    char path[PATH_MAX];
    bool is_nested;
};

/* What the logs add up to. */
struct cg_account {
    uint64_t processes;
    uint64_t launches; /* of kernels and of graphs */
    uint64_t transfers;
    uint64_t checked_calls;
    uint64_t failed;   /* processes with a sticky error or an error finding */
    uint64_t reported; /* those whose errors are left out here, since pytest has shown them */
    uint64_t hung;     /* those with only a hang */
    uint64_t stepped_aside;
    uint64_t unchecked;     /* those without an error whose last work was not seen to finish */
    uint64_t out_of_memory; /* those that did nothing on the GPU after they ran out */
    struct cg_text out_of_memory_facts; /* of one of them */
    bool is_incomplete;
    struct cg_run_log *notable; /* the failed, the hung and others with a trace; weightiest first */
    size_t notable_count;
};

/* Makes it, and sets the environment for it and for the preload. False after saying why not. */
bool cg_run_folder_open(struct cg_run_folder *folder);

/* The caller frees `notable` and `out_of_memory_facts`. */
void cg_run_folder_read(const struct cg_run_folder *folder, struct cg_account *account);

void cg_run_folder_close(const struct cg_run_folder *folder);

#endif
