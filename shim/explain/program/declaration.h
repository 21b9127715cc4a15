/* Reads a kernel's parameters from CUDA C++ source, without a preprocessor. */
#ifndef CG_EXPLAIN_PROGRAM_DECLARATION_H
#define CG_EXPLAIN_PROGRAM_DECLARATION_H

#include "trace/json.h"

/*
 * Adds to the list an object for each definition of a `__global__` function of that bare name. It
 * has `params`, each with its `name` if it has one, and its `type` if that is a plain one.
 */
void cg_declarations_add(cJSON *list, const char *source, const char *name);

#endif
