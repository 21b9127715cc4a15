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
};

/* Once, before any work. The hooks must stay valid. */
void cg_monitor_set_hooks(const struct cg_monitor_hooks *given);

/* After enqueuing work that nobody waits for. Costs one load while the thread runs. */
void cg_monitor_wake(void);

/*
 * At exit, while the driver is still there: stops the thread. A program may end without waiting
 * for its last kernels; they get one deadline in which to fault.
 */
void cg_monitor_final_check(void);

/* Before a context ends, which would erase a fault: its unfinished work gets `limit` to show one.
 */
void cg_monitor_drain(struct cg_context *context, int64_t limit);

#endif
