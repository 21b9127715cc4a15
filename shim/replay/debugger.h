/* Whether a debugger is attached to this process. */
#ifndef CG_REPLAY_DEBUGGER_H
#define CG_REPLAY_DEBUGGER_H

#include <stdbool.h>

bool cg_is_debugged(void);

#endif
