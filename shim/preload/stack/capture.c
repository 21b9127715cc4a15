/* Both kinds of stack, taken together. */
#include "preload/stack/stack.h"

#include <errno.h>

#include "preload/stack/backward.h"
#include "preload/stack/fork_gate.h"
#include "preload/stack/native.h"
#include "preload/stack/python.h"
#include "preload/stack/python_runtime.h"

CG_THREAD_STATE struct cg_backward_scope *cg_backward_scope;

void cg_stack_start(void)
{
    int saved_errno = errno;

    if (cg_fork_gate_enter()) {
        cg_native_start();
        cg_python_search_globally();
        cg_fork_gate_leave();
    }
    errno = saved_errno;
}

struct cg_stacks cg_stack_capture(uint64_t hint)
{
    int saved_errno = errno;
    struct cg_stacks stacks = {.native = cg_native_capture(hint)};

    stacks.python = cg_python_capture();
    errno = saved_errno;
    return stacks;
}

unsigned cg_stacks_age(void)
{
    return cg_native_age() + cg_python_age();
}

void cg_stacks_keep(struct cg_stacks held)
{
    if (held.python)
        cg_python_keep(held.python);
    else if (held.native)
        cg_native_keep(held.native);
}

void cg_stacks_end_round(void)
{
    cg_native_end_round();
    cg_python_end_round();
}
