/* Stands where the shim does: shim/preload/stack in a shared library, with entry points for the
 * tests. */
#ifndef CG_TESTS_PROBE_H
#define CG_TESTS_PROBE_H

#include "preload/stack/stack.h"

#pragma GCC visibility push(default)

void probe_start(void);
cg_stack_id probe_native(void);
cg_stack_id probe_python(void);

/* Calls back from inside the library, as a wrapper does when the real function calls another. */
cg_stack_id probe_nested(cg_stack_id (*callback)(void));

/* Prints a line for each frame, its fields separated by tabs, and then an empty line. */
void probe_print_native(cg_stack_id id);
void probe_visit_python(cg_stack_id id, cg_frame_visitor visit);
size_t probe_native_depth(cg_stack_id id);

bool probe_passes_through(cg_stack_id id, const char *prefix);
const char *probe_native_problem(void);
const char *probe_python_problem(void);
const char *probe_python_version(void);

/* From now on, the nth allocation that shim/preload/stack makes fails. False if the last such never
 * came.
 */
bool probe_fail_allocation(int nth);

/* How often shim/preload/stack has allocated memory or called the loader. */
unsigned probe_slow_calls(void);

/* How often libunwind has been asked for a whole stack. */
unsigned probe_unwinds(void);

/* The best time for a capture of both stacks, in nanoseconds. */
double probe_capture_cost(void);

#pragma GCC visibility pop

#endif
