/*
 * A thread that watches unfinished work, so that a fault or a hang is reported even if the program
 * makes no further CUDA call. It exists only while there is such work, and takes no signal.
 */
#ifndef CG_PROGRESS_MONITOR_H
#define CG_PROGRESS_MONITOR_H

#include "preload/progress/suspects.h"

struct cg_monitor_hooks {
    void (*thread_started)(void);
    void (*fault)(int code, struct cg_context *context);
    void (*hang)(const struct cg_suspects *stuck);
    void (*drained)(void); /* a final check has seen all work finish */
    /* Whether a fault would be missed if the process died now. Must be async-signal-safe. */
    void (*unchecked)(bool is_unchecked);
};

/* Once, before any work. The hooks must stay valid. */
void cg_monitor_set_hooks(const struct cg_monitor_hooks *given);

/* After enqueuing work that nobody waits for. Costs one load, but for once in each round. */
void cg_monitor_wake(void);

/*
 * A program may end without waiting for its last kernels; they get one deadline in which to fault.
 * Returns false if some were still unfinished then. If `is_sudden`, it only waits for the thread,
 * and is async-signal-safe. With `stops`, the driver is never asked again.
 */
bool cg_monitor_final_check(bool is_sudden, bool stops);

/*
 * Waits until the work up to the call numbered `seq` has finished, or its fault has been reported.
 * Returns false after `limit`, or as soon as the driver may not be asked.
 */
bool cg_monitor_await(uint64_t seq, int64_t limit);

/* Before a context ends, which would erase a fault: its unfinished work gets `limit` to show one.
 */
void cg_monitor_drain(struct cg_context *context, int64_t limit);

#endif
