/*
 * A signal does not say whether it was sent to one process or to its whole group, as Ctrl-C and
 * `timeout` send theirs. Only the first kind may be passed on, or the command would get it twice.
 * The probe is an idle process in the group: what it got too was meant for all.
 */
#ifndef CG_CLI_RUN_SIGNAL_PROBE_H
#define CG_CLI_RUN_SIGNAL_PROBE_H

#include <stdbool.h>
#include <sys/types.h>

struct cg_signal_probe {
    pid_t pid; /* -1 if it could not be started, and then it has seen nothing */
    int socket;
};

/* Call it with the signals blocked. */
struct cg_signal_probe cg_signal_probe_start(void);

/* Whether it got `signal` since it was last asked. */
bool cg_signal_probe_got(struct cg_signal_probe probe, int signal);

void cg_signal_probe_stop(struct cg_signal_probe probe);

#endif
