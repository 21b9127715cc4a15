#include "preload/stack/fork_gate.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "preload/host/process.h"
#include "preload/stack/stack.h"

/* Each side may hold a lock of the program's that the other needs, so neither waits for ever. */
#define LONGEST_WAIT CG_SECOND
#define POLL_INTERVAL (50 * CG_MICROSECOND)

/* Needs no lock. */
static CG_PROCESS_STATE struct {
    atomic_uint threads_inside;
    atomic_uint forks_under_way;
} gate;

static bool wait_for_zero(atomic_uint *counter, int64_t deadline)
{
    while (atomic_load(counter)) {
        if (cg_now() > deadline)
            return false;
        cg_sleep(POLL_INTERVAL);
    }
    return true;
}

bool cg_fork_gate_enter(void)
{
    do {
        atomic_fetch_add(&gate.threads_inside, 1);
        if (!atomic_load(&gate.forks_under_way))
            return true;
        cg_fork_gate_leave();
    } while (wait_for_zero(&gate.forks_under_way, cg_now() + LONGEST_WAIT));
    return false;
}

void cg_fork_gate_leave(void)
{
    atomic_fetch_sub(&gate.threads_inside, 1);
}

void cg_stack_before_fork(void)
{
    atomic_fetch_add(&gate.forks_under_way, 1);
    wait_for_zero(&gate.threads_inside, cg_now() + LONGEST_WAIT);
}

void cg_stack_after_fork(void)
{
    /* In a child, cg_process_forget may have cleared the count already. */
    if (atomic_load(&gate.forks_under_way))
        atomic_fetch_sub(&gate.forks_under_way, 1);
}
