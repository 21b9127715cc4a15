/* Running the command as if nothing stood between it and whoever started us. */
#ifndef CG_CLI_RUN_CHILD_H
#define CG_CLI_RUN_CHILD_H

#include <stdbool.h>

struct cg_ending {
    int start_error;      /* an errno if it could not be started */
    int signal;           /* that killed it, or 0 */
    int status;           /* as a shell would give it */
    bool was_told_to_end; /* by a signal that we got too */
};

/*
 * Runs `command` to its end, and passes signals on. They stay blocked afterwards, so that the
 * result gets written. Meanwhile it closes what it inherited, except stderr and the file `needed`.
 */
struct cg_ending cg_child_run(char **command, const char *needed);

/*
 * Likewise, and again while `goes_on` says so, unless the command was told to end. It closes
 * nothing, since each start needs the files.
 */
struct cg_ending cg_child_run_while(char **command,
                                    bool (*goes_on)(const struct cg_ending *, const void *context),
                                    const void *context);

/* Ends this process by the same signal, without a core dump. */
void cg_child_imitate_death(int signal);

#endif
