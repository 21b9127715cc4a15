/* Brings a trace from anywhere into the shape that the rest of `show` counts on. */
#ifndef CG_READER_TIDY_H
#define CG_READER_TIDY_H

#include "base/text.h"
#include "trace/json.h"

/* Bounds strings, numbers and lists, and hides null members, so that they read as left out. */
void cg_tidy_values(cJSON *trace);

/* Gives each recent call its own copy of the stack that it refers to. */
void cg_tidy_stack_references(cJSON *trace);

/* Gives `to` the stack that `holder` refers to, from the `stacks` and `frames` of `tables`. */
void cg_tidy_copy_stack(cJSON *to, const cJSON *holder, const cJSON *tables);

/* Visits every object that has a stack. */
void cg_visit_stack_holders(cJSON *item, void (*visit)(cJSON *holder, void *context),
                            void *context);

/* The working directory of its process, or NULL. */
const char *cg_trace_folder(const cJSON *trace);

/* When the trace was made, in seconds since 1970; 0 if it does not say. */
double cg_trace_time(const cJSON *trace);

void cg_time_describe(struct cg_text *text, double seconds);

/* Whether the file is regular and no newer than the trace. */
bool cg_trace_outlives(const cJSON *trace, const char *path);

bool cg_trace_is_from_this_host(const cJSON *trace);

#endif
