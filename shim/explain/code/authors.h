/* Whose code a frame of Python is, going by its file. */
#ifndef CG_EXPLAIN_CODE_AUTHORS_H
#define CG_EXPLAIN_CODE_AUTHORS_H

#include "trace/json.h"

/* The later, the more its line tells the user. */
enum cg_author {
    CG_BY_LAUNCHER,  /* the same lines start every kernel of Triton's or Inductor's */
    CG_BY_FRAMEWORK, /* or by Python, a test runner or a code generator */
    CG_BY_PACKAGE,   /* that is installed, such as a model's */
    CG_BY_USER,
};

enum cg_author cg_author_of(const cJSON *frame);

/* Whether torch.compile generated it, wherever its cache is. */
bool cg_is_inductors_file(const char *path);

#endif
