/* Running the command as if nothing stood between it and whoever started us. */
#ifndef CG_CLI_RUN_CHILD_H
#define CG_CLI_RUN_CHILD_H

#include <signal.h>
#include <stdbool.h>

struct cg_ending {
    int start_error;   /* an errno if it could not be started */
    int signal;        /* that killed it, or 0 */
    int status;        /* as a shell would give it */
    sigset_t received; /* the signals that we got meanwhile, and so did the command */
};

/*
 * Runs `command` to its end, and passes signals on. They stay blocked afterwards, so that the
 * result gets written. Meanwhile it closes what it inherited, except stderr and the file `needed`.
 */
struct cg_ending cg_child_run(char **command, const char *needed);

/* Likewise, and again while `goes_on` says so. It closes nothing: each start needs the files. */
struct cg_ending cg_child_run_while(char **command,
                                    bool (*goes_on)(const struct cg_ending *, void *context),
                                    void *context);

/* Ends this process by the same signal, without a core dump. */
void cg_child_imitate_death(int signal);

#endif
