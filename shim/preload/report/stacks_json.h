/* Stacks in a trace: written out in full, or by reference into the trace's shared tables. */
#ifndef CG_REPORT_STACKS_JSON_H
#define CG_REPORT_STACKS_JSON_H

#include "base/map.h"
#include "preload/stack/stack.h"
#include "trace/json.h"

/* Starts as {0}. */
struct cg_stack_table {
    cJSON *frames;
    cJSON *stacks;
    struct cg_map frame_places;
    struct cg_map stack_places;
};

/* Sets python_stack and native_stack. */
void cg_stacks_set(cJSON *object, struct cg_stacks stacks);

/* Sets python_stack_ref and native_stack_ref. */
void cg_stacks_set_refs(cJSON *object, struct cg_stacks stacks, struct cg_stack_table *table);

/* Hands the tables to the trace. */
void cg_stack_table_finish(struct cg_stack_table *table, cJSON *trace);

/* Brings `modules` and `files` up to date, by which a reader knows the very files that ran. */
void cg_stacks_identify_files(cJSON *trace);

#endif
