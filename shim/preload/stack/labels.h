/*
 * What the program says that it is doing: a step, a request, a test. The process has labels, and so
 * has each of Python's contexts. Both are names and values in turn, each ending in a zero byte.
 * Thread-safe.
 */
#ifndef CG_STACK_LABELS_H
#define CG_STACK_LABELS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

/* The label that a test runner sets. */
#define CG_TEST_LABEL "test"

/* Like a stack's id: 0 means none, and a very old one expires. */
typedef uint32_t cg_labels_id;

/* Sets one of the process's, or removes it if `value` is NULL. False if there is no room. */
bool cg_labels_set(const char *name, const char *value);

/* Changes whenever the process's test label does. */
unsigned cg_labels_test_number(void);

/* Those in force for the calling thread. */
cg_labels_id cg_labels_capture(void);

/* Of two with one name, the later counts. */
void cg_labels_visit(cg_labels_id id,
                     void (*visit)(const char *name, const char *value, void *context),
                     void *context);

#endif
