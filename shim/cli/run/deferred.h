/* The replays that had to wait until their processes had let go of the GPU. */
#ifndef CG_CLI_RUN_DEFERRED_H
#define CG_CLI_RUN_DEFERRED_H

#include "cli/run/folder.h"

/* Does those that wait in `listener`, and brings their traces and verdicts up to date. */
void cg_deferred_replays_run(int listener, struct cg_account *account);

#endif
