/* The process that a trace is of, for as long as it waits to be explained. */
#ifndef CG_EXPLAIN_MEMORY_PROCESS_H
#define CG_EXPLAIN_MEMORY_PROCESS_H

#include <stddef.h>

#include "trace/json.h"

/* Reading and scanning memory stop this long after they began. */
#define CG_READING_SECONDS 2

/* The helper's leads to the library; a test's to made-up memory. Starts with the rest as zeros. */
struct cg_process {
    /* The caller deletes the answer, which is NULL if there is none. */
    cJSON *(*ask)(const cJSON *question);
    bool (*read)(uint64_t address, void *to, size_t size);
    bool may_go_on;  /* it has not failed, so questions must leave it as it was */
    int values_left; /* how many from memory may still enter the trace */
    int64_t reading_deadline;
    unsigned steps;
    bool ran_out_of_time;
};

/* All accept a NULL process, as `cudaguard show` has, and then fail. */

/* Takes `arguments` over. Names in the answer are decoded. */
cJSON *cg_process_ask(struct cg_process *process, const char *name, cJSON *arguments);

/* For loops that scan: cheap enough to ask for each element. */
bool cg_process_has_time(struct cg_process *process);

/* All or nothing. */
bool cg_process_read(struct cg_process *process, uint64_t address, void *to, size_t size);

#endif
